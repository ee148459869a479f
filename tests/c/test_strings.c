/* Sorts of strings. */
#include "cuda_calls.h"
#include "texts.h"

DEFINE_PLAN_MAKER(string_plan, ups_string_sort_desc, ups_plan_string_sort)

typedef struct strings {
    uint8_t *data;
    size_t bytes, count;
    uint64_t *starts, *ends; /* There is one more start than strings. */
} strings;

static strings compared;
static int direction;
static size_t width; /* Of a character. */

static int compare_numbered(const void *a, const void *b)
{
    const uint64_t i = *(const uint64_t *)a;
    const uint64_t j = *(const uint64_t *)b;
    const int order = compare_strings(compared.data + compared.starts[i] * width,
                                      (compared.ends[i] - compared.starts[i]) * width,
                                      compared.data + compared.starts[j] * width,
                                      (compared.ends[j] - compared.starts[j]) * width);
    return order ? direction * order : (i > j) - (i < j);
}

/* Characters order as their bytes do, once the most significant of those comes first. */
static uint8_t *big_endian(const uint8_t *data, size_t bytes)
{
    uint8_t *turned = on_host(bytes + 1);
    for (size_t i = 0; i < bytes; i++)
        turned[i] = data[i ^ (width - 1)];
    return turned;
}

static void *narrowed(const uint64_t *words, size_t count, size_t size)
{
    char *narrow = on_host(count * size + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(narrow + i * size, &words[i], size);
    return narrow;
}

static void assert_carried(const void *out, const uint64_t *words, size_t size,
                           const uint64_t *order, size_t count)
{
    uint64_t *expected = on_host((count + 1) * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        expected[i] = words[order[i]];
    assert_memory_equal(fetch(out), narrowed(expected, count, size), count * size);
}

static void check_sort(ups_string_sort_desc desc, strings all)
{
    const size_t count = all.count;
    uint64_t *order = on_host((count + 1) * sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    width = desc.character_bytes ? desc.character_bytes : 1;
    compared = all;
    compared.data = big_endian(all.data, all.bytes);
    direction = desc.descending ? -1 : 1;
    qsort(order, count, sizeof *order, compare_numbered);

    const ups_plan plan = string_plan(desc);
    const size_t size = desc.offset_type ? ups_type_size(desc.offset_type) : 8;
    const size_t index_size = ups_type_size(describe(plan).out_type);
    const size_t offsets = count + (desc.end == UPS_END_AT_NEXT);
    ups_string_sort_args args = {
        often_shifted(index_size, NULL, count * index_size),
        often_shifted(width, all.data, all.bytes),
        all.bytes,
        often_shifted(size, narrowed(all.starts, offsets, size), offsets * size),
        count,
        .workspace = tight_workspace(plan, count)};
    if (desc.end == UPS_END_GIVEN)
        args.ends = on_device(narrowed(all.ends, count, size), count * size);
    if (desc.end == UPS_END_AT_NEXT) {
        args.out = often_shifted(width, NULL, all.bytes);
        args.out_offsets = on_device(NULL, offsets * size);
    } else if (random_below(3) > 0) {
        args.out_offsets = random_below(2) ? (void *)args.offsets : on_device(NULL, count * size);
        args.indices = random_below(2) ? args.indices : NULL;
    }
    uint64_t *values = on_host((count + 1) * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = ~i * 0x9e3779b97f4a7c15;
    if (desc.value_bytes) {
        const size_t bytes = count * desc.value_bytes;
        args.values = args.values_out = on_device(narrowed(values, count, desc.value_bytes), bytes);
        args.values_out = random_below(2) ? args.values_out : on_device(NULL, bytes);
    }
    assert_ok(ups_string_sort_with(plan, &args));
    assert_ok(ups_plan_check(plan, NULL));
    if (args.indices)
        assert_memory_equal(fetch(args.indices), narrowed(order, count, index_size),
                            count * index_size);
    if (args.values_out)
        assert_carried(args.values_out, values, desc.value_bytes, order, count);
    if (args.out_offsets && desc.end != UPS_END_AT_NEXT)
        assert_carried(args.out_offsets, all.starts, size, order, count);
    fetch(args.workspace.memory);
    if (!args.out_offsets || desc.end != UPS_END_AT_NEXT)
        return;

    uint8_t *packed = on_host(all.bytes + 1);
    uint64_t *starts = on_host(offsets * sizeof *starts);
    starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t length = all.ends[order[i]] - all.starts[order[i]];
        memcpy(packed + starts[i] * width, all.data + all.starts[order[i]] * width, length * width);
        starts[i + 1] = starts[i] + length;
    }
    assert_memory_equal(fetch(args.out_offsets), narrowed(starts, offsets, size), offsets * size);
    assert_only_starts_with(args.out, all.bytes, packed, starts[count] * width);
}

/* Cuts a text into strings of up to `longest` bytes, after a few bytes that belong to none. */
static strings cut_strings(text_kind kind, size_t count, size_t longest)
{
    strings all = {.count = count, .starts = on_host((count + 1) * sizeof(uint64_t))};
    all.ends = all.starts + 1;
    all.starts[0] = random_below(3);
    for (size_t i = 0; i < count; i++)
        all.ends[i] = all.starts[i] + random_below(longest + 1);
    all.bytes = all.starts[count] + random_below(2);
    all.data = make_text(kind, all.bytes);
    return all;
}

/* A GPU only merges few strings, unless they lie in much data. */
static strings in_much_data(strings all)
{
    const size_t bytes = all.bytes + (on_gpu() ? 4 << 20 : 0);
    all.data = memcpy(memset(on_host(bytes + 1), 0, bytes), all.data, all.bytes);
    all.bytes = bytes;
    return all;
}

TEST(strings_small_match_a_loop)
{
    static const size_t counts[] = {0, 1, 2, 3, 31, 32, 33, 200, 1500};
    for (size_t i = 0; i < (on_gpu() ? 1 : TEXT_KINDS) * COUNT_OF(counts); i++) {
        const ups_string_sort_desc desc = {i % 3 ? UPS_I32 : UPS_DEFAULT,
                                           i % 4 ? UPS_U32 : UPS_DEFAULT, random_below(2)};
        const strings all =
            cut_strings(i % TEXT_KINDS, counts[i % COUNT_OF(counts)], (size_t)3 << random_below(6));
        check_sort(desc, all);
        if (on_gpu())
            check_sort(desc, in_much_data(all));
        release_all();
    }
}

TEST(text_quick_strings)
{
    check_sort((ups_string_sort_desc){0}, cut_strings(FIBONACCI, 100, 30));
}

TEST(strings_many_match_a_loop)
{
    check_sort((ups_string_sort_desc){0}, cut_strings(REPEATS, 50021, 20));
    check_sort((ups_string_sort_desc){.descending = true}, cut_strings(FIBONACCI, 20011, 90));
}

/* The suffixes of these texts share prefixes of every length, which starves the pivots. */
TEST(strings_small_may_overlap)
{
    for (text_kind kind = ZEROS; kind <= RUNS; kind++) {
        strings all = cut_strings(kind, 700, 2);
        all.ends = on_host(all.count * sizeof *all.ends);
        for (size_t i = 0; i < all.count; i++) {
            all.starts[i] = random_below(all.bytes);
            all.ends[i] = all.bytes;
        }
        check_sort((ups_string_sort_desc){.descending = kind % 2, UPS_END_GIVEN}, all);
    }
}

/*
 * Each round's pivot, chosen as in generic/string_steps.h, leaves its group at once with a `b`, and
 * the others have only `a`s up to their random tails. The first letter makes the groups.
 */
static strings against_the_pivots(size_t count, size_t groups)
{
    enum { ROUNDS = 16, SKIPPED = 5, TAIL = 6, LENGTH = ROUNDS * SKIPPED + TAIL };
    strings all = cut_strings(ZEROS, count, 0);
    all.bytes = count * LENGTH;
    all.data = memset(on_host(all.bytes), 'a', all.bytes);
    for (size_t i = 0; i <= count; i++)
        all.starts[i] = i * LENGTH;
    for (size_t i = 0; i < count; i++) {
        all.data[i * LENGTH] += i % groups;
        for (size_t k = LENGTH - TAIL; k < LENGTH; k++)
            all.data[i * LENGTH + k] = (uint8_t)random_below(count < 9999 ? 2 : 256);
    }
    all.data[(0x9e3779b9 * (uint64_t)count >> 32) * LENGTH] = 'z';
    size_t *tied = on_host(count * sizeof *tied);
    for (size_t group = 0; group < groups; group++) {
        size_t left = 0;
        for (size_t i = group; i < count; i += groups)
            if (all.data[i * LENGTH] != 'z')
                tied[left++] = i;
        for (uint32_t round = 1; round < ROUNDS; round++) {
            const uint32_t chance = (round + 1) * 0x9e3779b9U;
            const size_t pivot = (uint64_t)chance * left >> 32;
            all.data[tied[pivot] * LENGTH + (size_t)round * SKIPPED] = 'b';
            memmove(tied + pivot, tied + pivot + 1, (--left - pivot) * sizeof *tied);
        }
    }
    return all;
}

TEST(text_quick_strings_against_the_pivots)
{
    check_sort((ups_string_sort_desc){0}, in_much_data(against_the_pivots(131, 2)));
}

/* Compared in all pairs, the last of these would take minutes. */
TEST(strings_built_against_the_pivots_are_merged)
{
    check_sort((ups_string_sort_desc){.descending = true},
               in_much_data(against_the_pivots(1001, 3)));
    check_sort((ups_string_sort_desc){UPS_I32, UPS_I32}, in_much_data(against_the_pivots(2500, 7)));
    check_sort((ups_string_sort_desc){0}, against_the_pivots(100003, 1));
}

/* A round skips a megabyte at most, so these are left to be merged. */
TEST(strings_of_megabytes_are_told_apart)
{
    enum { LENGTH = 7 << 20 };
    strings all = {memset(on_host(LENGTH + 3), 'a', LENGTH + 3), LENGTH + 3, 5,
                   (uint64_t[]){2, 0, 1, 1, 0},
                   (uint64_t[]){LENGTH + 3, LENGTH, LENGTH + 1, LENGTH + 3, 2 << 20}};
    all.data[LENGTH + 2] = 'b';
    check_sort((ups_string_sort_desc){.end = UPS_END_GIVEN}, all);
    check_sort((ups_string_sort_desc){.descending = true, UPS_END_GIVEN}, all);
}

TEST(strings_small_end_at_terminators)
{
    for (int terminator = 0; terminator < 3; terminator++) {
        strings all = cut_strings(RUNS, 300, 9);
        all.ends = on_host(all.count * sizeof *all.ends);
        for (size_t i = 0; i < all.count; i++) {
            all.starts[i] = i == 0 ? all.bytes : random_below(all.bytes);
            const uint8_t *found =
                memchr(all.data + all.starts[i], terminator, all.bytes - all.starts[i]);
            all.ends[i] = found ? (size_t)(found - all.data) + 1 : all.bytes;
        }
        check_sort((ups_string_sort_desc){UPS_U32, .end = UPS_END_AT_TERMINATOR, terminator}, all);
    }
}

/* Each byte of a character is 0 or 1, so every one of them decides some comparison. */
static strings wide_strings(size_t count, size_t longest, size_t size)
{
    strings all = cut_strings(ZEROS, count, longest);
    all.data = on_host((all.bytes *= size) + 1);
    for (size_t i = 0; i < all.bytes; i++)
        all.data[i] = random_below(9) == 0;
    return all;
}

static void check_wide_characters(size_t count, size_t size)
{
    ups_string_sort_desc desc = {size == 2 ? UPS_I64 : UPS_U32, .descending = random_below(2),
                                 .value_bytes = 4 << random_below(2), .character_bytes = size};
    strings all = wide_strings(count, 12, size);
    check_sort(desc, in_much_data(all));

    desc.end = UPS_END_AT_TERMINATOR;
    desc.terminator = random_below(2) ? 1 : 1 << 8 * (size - 1);
    desc.terminator_mask = random_below(2) ? 0 : (uint32_t)desc.terminator * 0xff;
    const uint32_t mask = desc.terminator_mask ? desc.terminator_mask : UINT32_MAX;
    all.ends = on_host(count * sizeof *all.ends);
    for (size_t i = 0; i < count; i++) {
        uint32_t character = 0;
        for (all.ends[i] = all.starts[i];
             all.ends[i] < all.bytes / size && (character & mask) != (uint32_t)desc.terminator;)
            memcpy(&character, all.data + all.ends[i]++ * size, size);
    }
    check_sort(desc, all);
    release_all();
}

TEST(text_quick_strings_of_wide_characters_carry_values)
{
    for (size_t i = 0; i < (on_gpu() ? 3 : 30); i++)
        check_wide_characters(i % 2 ? 1100 : 70, (size_t)1 << i % 3);
}

TEST(strings_many_of_wide_characters_carry_values)
{
    check_wide_characters(33000, 2);
    check_wide_characters(70001, 4);
}

TEST(strings_small_bad_offsets_are_reported)
{
    static const int32_t bad[][4] = {{0, 4, 0, 4}, {-1, 1, 2, 3}, {0, 1, 2, 5}, {0, -9, -3, 4}};
    const ups_plan plan = string_plan((ups_string_sort_desc){UPS_I32, UPS_I32});
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const ups_string_sort_args args = {
            on_device(NULL, 12),       on_device("dcba", 4), 4, on_device(bad[i], sizeof bad[i]), 3,
            .out = on_device(NULL, 4), on_device(NULL, 16)};
        assert_fault(ups_string_sort_with(plan, &args), plan, "offsets");
        const int32_t *indices = fetch(args.indices);
        assert_int_equal(1 << indices[0] | 1 << indices[1] | 1 << indices[2], 7);
        fetch(args.out);
        fetch(args.out_offsets);
    }
}

TEST(strings_small_mistakes_are_refused)
{
    const struct {
        ups_string_sort_desc desc;
        const char *words;
    } descs[] = {
        {{UPS_U16}, "offset_type"},
        {{.index_type = UPS_F32}, "index_type"},
        {{.end = 3}, "end is 3"},
        {{.terminator = 10}, "only for"},
        {{.end = UPS_END_AT_TERMINATOR, -1}, "0 to 255"},
        {{.end = UPS_END_AT_TERMINATOR, .terminator_mask = 256}, "0 to 255"},
        {{.terminator_mask = 1}, "only for"},
        {{.character_bytes = 3}, "1, 2 or 4"},
        {{.value_bytes = 2}, "4 or 8"},
        {{.reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_string_sort(&plan, device, &descs[i].desc), UPS_ERROR_ARGUMENT,
                       descs[i].words);

    char *a = on_device(NULL, 256);
    char *b = a + 64;
    char *c = a + 128;
    const struct {
        ups_string_end end;
        ups_string_sort_args args;
        const char *words;
    } runs[] = {
        {UPS_END_AT_NEXT, {c, a, 4, NULL, 2}, "`offsets` is NULL"},
        {UPS_END_AT_NEXT, {b + 16, a, 4, b, 2}, "overlaps"},
        {UPS_END_AT_NEXT, {c, a, 4, b, 2, .ends = b}, "`ends` is not for"},
        {UPS_END_AT_NEXT, {c, a, 4, b, 2, .out = a + 8}, "`out_offsets` is NULL"},
        {UPS_END_AT_NEXT, {c, a, 4, b, UPS_MAX_TEXT + 1}, "2^31"},
        {UPS_END_AT_NEXT, {c, a, 4, b, 2, .out = a + 8, b}, "overlaps"},
        {UPS_END_AT_NEXT, {c, a, 4, b, 2, .values = a}, "`values` is not for"},
        {UPS_END_AT_TERMINATOR, {NULL, a, 4, b, 2}, "`indices` is NULL"},
        {UPS_END_AT_TERMINATOR, {NULL, a, 4, b, 2, .out_offsets = a}, "overlaps"},
        {UPS_END_AT_TERMINATOR, {NULL, a, 4, b, 2, .out_offsets = b + 8}, "overlaps"},
        {UPS_END_GIVEN, {c, a, 4, b, 2}, "`ends` is NULL"},
        {UPS_END_AT_TERMINATOR, {c, a, 4, b, 2, .out = a + 8}, "`out` is not for"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_string_sort_with(string_plan((ups_string_sort_desc){.end = runs[i].end}),
                                            &runs[i].args),
                       UPS_ERROR_ARGUMENT, runs[i].words);
    plan = string_plan((ups_string_sort_desc){.value_bytes = 4, .character_bytes = 2});
    assert_refused(ups_string_sort(plan, c, a, 3, b, 2, NULL), UPS_ERROR_ARGUMENT,
                   "a character has 2");
    assert_refused(ups_string_sort(plan, c, a, 4, b, 2, NULL), UPS_ERROR_ARGUMENT,
                   "`values_out` is NULL");
    assert_untouched(a);
}

TEST(strings_graphs_replay_on_new_strings)
{
    skip_unless(on_gpu());
    const ups_plan plan = string_plan((ups_string_sort_desc){0});
    ups_stream stream = new_stream();
    void *data = on_device("pearfigfigs", 11);
    const void *offsets = ARRAY(int64_t, 0, 4, 7, 11);
    int64_t *indices = on_device(NULL, 3 * sizeof *indices);
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_string_sort(plan, indices, data, 11, offsets, 3, stream));
    void *graph = end_capture(stream, &nodes);
    replay(graph, stream);
    assert_ok(ups_stream_wait(device, stream));
    assert_holds(indices, int64_t, 1, 2, 0);
    assert_ok(ups_upload(device, data, "limeoaklime", 11, stream));
    replay(graph, stream);
    assert_ok(ups_stream_wait(device, stream));
    assert_holds(indices, int64_t, 0, 2, 1);
    destroy_graph(graph);
}
