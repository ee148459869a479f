#include "cloud_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LINE = 4096, MOST_FIELDS = 256 };

typedef struct row {
    char text[LONGEST_LINE];
    char *fields[MOST_FIELDS];
    size_t count; /* Up to the last field that is not empty. */
    char separator;
} row;

typedef struct reader {
    FILE *file;
    size_t line_number;
    char line[LONGEST_LINE];
    char separator; /* Set by the first point. */
    char decimal;   /* The mark that numbers have used so far, or 0. */
    size_t width;   /* Fields in the header or the first point, or 0 before either. */
    bool has_names; /* A header named the three columns. */
    size_t columns[3];
    const char *problem;
} reader;

static bool fail(reader *in, const char *problem)
{
    in->problem = problem;
    return false;
}

/* Lines end in LF, CR LF or CR. */
static bool next_line(reader *in)
{
    size_t length = 0;
    int c;
    in->line_number++;
    in->line[0] = '\0';
    while ((c = getc(in->file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return fail(in, "this is binary or UTF-16; save it as UTF-8 text");
        if (length + 1 == LONGEST_LINE)
            return fail(in, "the line is too long to be one point");
        in->line[length++] = (char)c;
        in->line[length] = '\0';
        if (length == 3 && memcmp(in->line, "\xef\xbb\xbf", 3) == 0)
            in->line[length = 0] = '\0';
    }
    if (c == '\r' && (c = getc(in->file)) != '\n')
        ungetc(c, in->file);
    if (ferror(in->file))
        return fail(in, strerror(errno));
    return length > 0 || c != EOF;
}

static char *trimmed(char *field)
{
    static const char padding[] = " \t\"'";
    size_t length = strlen(field);
    while (length > 0 && strchr(padding, field[length - 1]))
        field[--length] = '\0';
    return field + strspn(field, padding);
}

static void split_by(row *cut, const char *line, char separator)
{
    char *at = memcpy(cut->text, line, strlen(line) + 1);
    cut->separator = separator;
    cut->count = 0;
    for (size_t i = 0; at && i < MOST_FIELDS; i++) {
        char *field = separator == ' ' ? at + strspn(at, " \t") : at;
        bool quoted = false;
        for (at = field; *at; at++) {
            quoted ^= *at == '"';
            if (!quoted && (*at == separator || (separator == ' ' && *at == '\t')))
                break;
        }
        char *end = at;
        at = *end ? end + 1 : NULL;
        *end = '\0';
        cut->fields[i] = trimmed(field);
        if (*cut->fields[i])
            cut->count = i + 1;
    }
}

/* Until the first point fixes the separator, it is the first that gives three fields. */
static void split(row *cut, const reader *in)
{
    const char *separators = in->separator ? &in->separator : ";\t, ";
    do
        split_by(cut, in->line, *separators);
    while (!in->separator && cut->count < 3 && *++separators);
}

/* Also gives the decimal mark that the field has, or 0. */
static bool parse_number(const char *field, double *value, char *decimal)
{
    char text[64];
    char *end;
    if (snprintf(text, sizeof text, "%s", field) >= (int)sizeof text)
        return false;
    char *mark = strpbrk(text, ".,");
    *decimal = (char)(mark ? *mark : 0);
    if (mark)
        *mark = '.';
    *value = strtod(text, &end);
    return end > text && *end == '\0';
}

/* "#N/A" and "#VALUE!" are a spreadsheet's damaged cells, not comments. */
static bool is_comment(const char *line)
{
    const size_t length = strcspn(line, ",;\t ");
    if (line[0] == '#')
        return !(isupper((unsigned char)line[1]) && strchr("A!?", line[length - 1]));
    return strncmp(line, "//", 2) == 0;
}

/* A title or header may come before the first point, but a damaged point must not pass for one. */
static bool is_heading(const reader *in, const row *cut)
{
    size_t numbers = 0;
    for (size_t i = 0; i < cut->count; i++) {
        const char *field = cut->fields[i] + strspn(cut->fields[i], "+-.#");
        const bool is_missing = !strcasecmp(field, "nan") || !strcasecmp(field, "inf") ||
                                !strcasecmp(field, "n/a") || !strcasecmp(field, "na");
        if (isdigit((unsigned char)*field) || is_missing)
            numbers += i == 0 || in->has_names ? 2 : 1;
    }
    return numbers < 2;
}

/* Accepts "x", "X (m)" and "//X", and else the first of the likes of "x_utm". */
static void read_heading(reader *in, const row *cut)
{
    size_t columns[3] = {0};
    int likeness[3] = {0};
    size_t width = 0;
    for (size_t i = 0; i < cut->count; i++) {
        const char *name = cut->fields[i] + strspn(cut->fields[i], "#/ ");
        if (cut->separator == ' ' && strchr("([", *name))
            continue; /* A unit, or the mark of a comment, is no column. */
        const int axis = tolower((unsigned char)name[0]) - 'x';
        if (axis >= 0 && axis < 3 && !isalnum((unsigned char)name[1])) {
            const int like = name[1] == '_' ? 1 : 2;
            columns[axis] = like > likeness[axis] ? width : columns[axis];
            likeness[axis] = like > likeness[axis] ? like : likeness[axis];
        }
        width++;
    }
    const bool names_all = likeness[0] && likeness[1] && likeness[2];
    if (names_all)
        memcpy(in->columns, columns, sizeof columns);
    if (names_all || !in->has_names)
        in->width = width;
    in->has_names |= names_all;
}

static bool read_point(reader *in, const row *cut, point *read)
{
    if (!in->separator) {
        if (!in->has_names && cut->count > 3 && cut->count == in->width)
            return fail(in, "the header does not say which columns are x, y and z; name them so");
        in->width = in->has_names ? in->width : cut->count;
        in->separator = cut->separator;
    }
    if (cut->count > in->width)
        return fail(in, "it has more columns than the lines before it");
    if (cut->count < in->width && (!in->has_names || cut->separator == ' '))
        return fail(in, "it has fewer columns than the lines before it");

    double xyz[3];
    for (int axis = 0; axis < 3; axis++) {
        char decimal;
        if (in->columns[axis] >= cut->count ||
            !parse_number(cut->fields[in->columns[axis]], &xyz[axis], &decimal) ||
            !isfinite(xyz[axis]))
            return fail(in, "x, y and z must be three plain, finite numbers");
        if (decimal && in->decimal && decimal != in->decimal)
            return fail(in, "both commas and points mark decimals; leave out thousands separators");
        if (decimal)
            in->decimal = decimal;
    }
    *read = (point){xyz[0], xyz[1], xyz[2]};
    return true;
}

static void read_points(reader *in, cloud *read)
{
    row cut;
    size_t room = 0;
    while (next_line(in)) {
        split(&cut, in);
        if (in->line[strspn(in->line, " \t,;\"\x1a")] == '\0' ||
            (is_comment(in->line) && in->separator))
            continue;
        if (!in->separator && (is_comment(in->line) || is_heading(in, &cut))) {
            read_heading(in, &cut);
            continue;
        }
        if (read->count == room) {
            room = 2 * room + 1024;
            point *grown = realloc(read->points, room * sizeof *grown);
            if (!grown) {
                fail(in, "out of memory");
                return;
            }
            read->points = grown;
        }
        if (!read_point(in, &cut, &read->points[read->count++]))
            return;
    }
}

cloud read_cloud(const char *path)
{
    reader in = {.file = fopen(path, "rb"), .columns = {0, 1, 2}};
    cloud read = {0};
    if (!in.file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        return read;
    }
    read_points(&in, &read);
    fclose(in.file);
    if (in.problem)
        fprintf(stderr, "%s, line %zu: %s: \"%.80s\"\n", path, in.line_number, in.problem, in.line);
    else if (read.count == 0)
        fprintf(stderr, "%s: no line holds a point\n", path);
    else
        return read;
    free(read.points);
    return (cloud){0};
}
