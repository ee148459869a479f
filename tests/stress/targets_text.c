/* The fuzz targets of strings, transforms and compression. */
#include "fuzz.h"

static void *text(size_t count)
{
    return array_to(UPS_U8, count, a_few(255));
}

TARGET(string_sort)
{
    const ups_string_sort_desc desc = {
        OR_ZERO(a_counter()),  OR_ZERO(a_counter()),  a_flag(),
        a_choice(3),           SELDOM(a_choice(256)), a_count(),
        OR_ZERO(4 * a_few(2)), OR_ZERO(a_few(4)),     SELDOM(a_choice(256))};
    MAKE(ups_plan_string_sort, &desc);
    const ups_type offset = type_or(desc.offset_type, UPS_I64);
    const size_t character = desc.character_bytes ? desc.character_bytes : 1;
    const size_t n = a_count();
    const size_t length = a_count();
    const size_t size = plus(times(length, character), rarely());
    const bool is_packed = desc.end == UPS_END_AT_NEXT;
    if (fuzzes_the_cpu() && !is_packed && n < 1 << 20 && n * size > 1 << 22)
        return; /* Each string could be all of the data. */
    const bool copies = a_flag();
    const ups_string_sort_args args = {
        array(type_or(desc.index_type, UPS_I64), n),
        text(size),
        size,
        array_to(offset, plus(n, is_packed), length),
        n,
        NULL,
        desc.end == UPS_END_GIVEN || rarely() ? array_to(offset, n, length) : NULL,
        copies && (is_packed || rarely()) ? bytes(size, 1) : NULL,
        copies ? array(offset, plus(n, is_packed)) : NULL,
        desc.value_bytes ? bytes(n, desc.value_bytes) : NULL,
        desc.value_bytes ? bytes(n, desc.value_bytes) : NULL,
        a_workspace(n)};
    tried(ups_string_sort_with(plan, &args));
}

TARGET(suffix_array)
{
    const ups_suffix_array_desc desc = {OR_ZERO(a_counter()), a_count()};
    MAKE(ups_plan_suffix_array, &desc);
    const ups_type index = type_or(desc.index_type, UPS_I32);
    const size_t n = a_count();
    tried(ups_suffix_array_with(plan, &(ups_suffix_array_args){array(index, n), text(n), n, NULL,
                                                               OR_ZERO(array(index, n)),
                                                               a_workspace(n)}));
}

TARGET(transform)
{
    const bool is_bwt = a_flag();
    const ups_transform_desc desc = {a_flag(), a_count()};
    MAKE((is_bwt ? ups_plan_bwt : ups_plan_move_to_front), &desc);
    const size_t n = a_count();
    const ups_transform_args args = {
        bytes(n, 1),   text(n), n, NULL, is_bwt != rarely() ? scalars(UPS_U32, 1) : NULL,
        a_workspace(n)};
    tried((is_bwt ? ups_bwt_with : ups_move_to_front_with)(plan, &args));
}

static bool turn_to_decompressing(void)
{
    tried(ups_plan_destroy(plan));
    return tried(ups_plan_decompress(&plan, fuzzed, &(ups_compress_desc){a_count()}));
}

/* The fake GPU, on which no frame comes about, gets any lengths. */
TARGET(compress)
{
    MAKE(ups_plan_compress, &(ups_compress_desc){a_count()});
    const size_t n = a_count();
    const size_t room = rarely() ? a_count() % UPS_MAX_BYTES : plus(n, UPS_FRAME_HEADER_BYTES);
    tried(ups_compress_with(plan, &(ups_compress_args){bytes(room, 1), room, text(n), n, NULL,
                                                       scalars(UPS_U64, 1), a_workspace(n)}));
    const size_t size = a_count();
    if (turn_to_decompressing())
        tried(ups_decompress_with(plan, &(ups_compress_args){bytes(n, 1), n, text(size), size,
                                                             .workspace = a_workspace(n)}));
}

/* A damaged frame is a fault, unless it still gives the original. */
TARGET(decompress_a_frame)
{
    const size_t n = a_count() % 20000;
    if (!fuzzes_the_cpu())
        return;
    MAKE(ups_plan_compress, &(ups_compress_desc){0});
    const void *original = host_array(UPS_U8, n, a_few(255));
    char *roomy = host_array(UPS_U8, n + UPS_FRAME_HEADER_BYTES, 1);
    uint64_t size;
    assert_ok(ups_compress(plan, roomy, n + UPS_FRAME_HEADER_BYTES, &size, original, n, NULL));
    const size_t kept = rarely() ? a_count() % (size + 1) : size;
    char *frame = memcpy(host_array(UPS_U8, kept, 1), roomy, kept);
    const size_t spared = a_count() % (kept + 1);
    damage(frame + spared, kept - spared);
    const bool is_whole = kept == size && memcmp(frame, roomy, size) == 0;
    ups_frame_info info;
    if (tried(ups_frame_describe(frame, kept, &info)))
        assert_int_equal(info.original_bytes, n);
    if (!turn_to_decompressing())
        return;
    void *out = host_array(UPS_U8, n, 1);
    if (tried(ups_decompress(plan, out, n, frame, kept, NULL)))
        assert_memory_equal(out, original, n);
    else
        assert_false(is_whole);
}

/* These have no checksum, so the decoder meets all of their damage. */
TARGET(decompress_arrays)
{
    const size_t n = fuzzes_the_cpu() ? a_count() % 20000 : a_count();
    const size_t blocks = n / UPS_BLOCK_SYMBOLS + (n % UPS_BLOCK_SYMBOLS != 0);
    const size_t room = rarely() ? a_count() : ups_coded_word_bound(n);
    MAKE(ups_plan_compress, &(ups_compress_desc){0});
    ups_coded_arrays coded = {
        array(UPS_U32, 1), array(UPS_U32, 256), array(UPS_U32, blocks), array(UPS_U32, room), room,
        array(UPS_U32, 1), a_workspace(n)};
    if (tried(ups_compress_arrays(plan, &coded, text(n), n, NULL)) && fuzzes_the_cpu() && n > 0) {
        uint32_t *const arrays[] = {coded.index, coded.histogram, coded.offsets, coded.words,
                                    coded.size};
        const size_t words[] = {1, 256, blocks, *coded.size, 1};
        for (size_t i = 0; i < COUNT_OF(arrays); i++)
            if (a_byte() >= 160)
                damage(arrays[i], words[i] * sizeof(uint32_t));
    }
    if (!turn_to_decompressing())
        return;
    coded.workspace = a_workspace(n);
    tried(ups_decompress_arrays(plan, bytes(n, 1), &coded, n, NULL));
}
