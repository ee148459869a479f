/* Texts of many megabytes, and of 2^31 bytes. These skip on a device with too little memory. */
#include "texts.h"

static void *new_memory(size_t bytes)
{
    void *memory;
    assert_ok(ups_alloc(device, &memory, bytes));
    return memory;
}

static void assert_same_on_device(const void *a, const void *b, size_t count)
{
    enum { PIECE = 1 << 24 };
    char *pieces = on_host(2 * (size_t)PIECE);
    for (size_t first = 0; first < count; first += PIECE) {
        const size_t bytes = count - first < PIECE ? count - first : PIECE;
        assert_ok(ups_download(device, pieces, (const char *)a + first, bytes, NULL));
        assert_ok(ups_download(device, pieces + PIECE, (const char *)b + first, bytes, NULL));
        assert_true(memcmp(pieces, pieces + PIECE, bytes) == 0);
    }
}

/* Only the right transform has the text as its inverse. Returns the frame's length. */
static size_t round_trip(const void *text, size_t count, void *frame)
{
    const ups_plan plans[] = {compress_plan((ups_compress_desc){0}),
                              decompress_plan((ups_compress_desc){0})};
    uint64_t size;
    ups_compress_args args = {frame, count + UPS_FRAME_HEADER_BYTES, text, count, .size = &size};
    for (size_t way = 0, bytes; way < 2; way++) {
        assert_ok(ups_plan_workspace_size(plans[way], count, &bytes));
        args.workspace.bytes = bytes > args.workspace.bytes ? bytes : args.workspace.bytes;
    }
    args.workspace.memory = new_memory(args.workspace.bytes);
    assert_ok(ups_compress_with(plans[0], &args));
    args = (ups_compress_args){new_memory(count), count, frame, size, .workspace = args.workspace};
    assert_ok(ups_decompress_with(plans[1], &args));
    assert_ok(ups_plan_check(plans[1], NULL));
    assert_same_on_device(args.out, text, count);
    assert_ok(ups_free(device, args.out));
    assert_ok(ups_free(device, args.workspace.memory));
    return size;
}

TEST(large_texts_of_every_kind_are_restored)
{
    const size_t count = on_gpu() ? (1 << 24) + 3 : (1 << 21) + 3;
    for (text_kind kind = 0; kind < TEXT_KINDS; kind++) {
        const size_t size = round_trip(on_device(make_text(kind, count), count), count,
                                       on_device(NULL, count + UPS_FRAME_HEADER_BYTES));
        assert_true(kind == NOISE ? size == count + UPS_FRAME_HEADER_BYTES : size < count / 2);
        release_all();
    }
}

TEST(large_texts_reach_the_limit)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 37 * UPS_MAX_TEXT);
    void *text = new_memory(UPS_MAX_TEXT);
    void *frame = new_memory(UPS_MAX_TEXT + UPS_FRAME_HEADER_BYTES);
    const ups_map_desc letters = {
        UPS_U8, .expression = "'a' + (mixed(i % 2147480000) >> 60)",
        .source = "static uint64_t mixed(uint64_t x) { x *= 0x9e3779b97f4a7c15; "
                  "return (x ^ x >> 29) * 0xbf58476d1ce4e5b9; }"};
    assert_ok(ups_map(map_plan(letters), text, NULL, UPS_MAX_TEXT, NULL));
    assert_true(round_trip(text, UPS_MAX_TEXT, frame) < UPS_MAX_TEXT / 3 * 2);
    assert_ok(ups_free(device, frame));
    assert_ok(ups_free(device, text));
}
