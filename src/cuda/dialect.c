#include "cuda/dialect.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char spaces[] = " \t\r\n\\";

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    while (is_in_name(at[length]))
        length++;
    return length;
}

static bool is_word(const char *at, const char *word)
{
    return name_length(at) == strlen(word) && strncmp(at, word, strlen(word)) == 0;
}

/* A statement's keyword, or a function's or macro's name, owns the parentheses after it. */
static bool is_owned(const char *text, const char *open)
{
    const char *name = open;
    while (name > text && strchr(spaces, name[-1]))
        name--;
    const char *end = name;
    while (name > text && is_in_name(name[-1]))
        name--;
    if (is_word(name, "if") || is_word(name, "while") || is_word(name, "switch"))
        return true;
    return name < end && end == open && !is_word(name, "return");
}

void ups_rewrite_compound_literals(char *text)
{
    for (char *open = strchr(text, '('); open; open = strchr(open + 1, '(')) {
        char *type = open + 1 + strspn(open + 1, spaces);
        while (is_word(type, "const") || is_word(type, "struct") || is_word(type, "union")) {
            type += name_length(type);
            type += strspn(type, spaces);
        }
        char *close = type + name_length(type);
        close += strspn(close, spaces);
        if (!is_in_name(*type) || *close != ')' || close[1 + strspn(close + 1, spaces)] != '{' ||
            is_word(type, "void") || is_owned(text, open))
            continue;
        for (char *at = open; at < type; at++)
            if (!strchr(spaces, *at))
                *at = ' ';
        *close = ' ';
    }
}
