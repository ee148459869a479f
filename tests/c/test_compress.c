/* Compression. The frames are also read by plain loops that follow docs/frames.md. */
#include "cuda_calls.h"
#include "texts.h"

enum { HEADER = UPS_FRAME_HEADER_BYTES, BLOCK = UPS_BLOCK_SYMBOLS };

typedef struct frame {
    uint8_t *bytes;
    size_t size;
} frame;

static uint32_t crc_by_loop(const uint8_t *bytes, size_t count)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * count; i++)
        crc = crc >> 1 ^ ((crc ^ bytes[i / 8] >> i % 8) & 1 ? 0xedb88320 : 0);
    return ~crc;
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void set_word(uint8_t *bytes, uint32_t word)
{
    memcpy(bytes, &word, sizeof word);
}

/* Makes the body's and the header's checksums right again. */
static void reseal(frame f)
{
    set_word(f.bytes + 32, crc_by_loop(f.bytes + HEADER, f.size - HEADER));
    set_word(f.bytes + 36, crc_by_loop(f.bytes, 36));
}

static frame copy_of(frame f)
{
    return (frame){memcpy(on_host(f.size), f.bytes, f.size), f.size};
}

typedef struct code {
    uint64_t bits[257];
    int lengths[257];
} code;

/* CUDPP's rules. A tree is known by its tag, and each leaf knows its tree. */
static code code_by_loop(const uint32_t *counts)
{
    code made = {0};
    uint64_t orders[257];
    int trees[257];
    for (int s = 0; s < 257; s++) {
        const uint64_t weight = s < 256 ? counts[s] : 1;
        orders[s] = weight ? weight << 8 : UINT64_MAX;
        trees[s] = s;
    }
    for (;;) {
        int x = 0;
        for (int s = 0; s < 257; s++)
            x = orders[s] < orders[x] ? s : x;
        int y = !x;
        for (int s = 0; s < 257; s++)
            y = s != x && orders[s] < orders[y] ? s : y;
        if (orders[y] == UINT64_MAX)
            return made;
        for (int s = 0; s < 257; s++) {
            if (trees[s] == x || trees[s] == y)
                made.bits[s] |= (uint64_t)(trees[s] == y) << made.lengths[s]++;
            trees[s] = trees[s] == y ? x : trees[s];
        }
        const uint8_t taller = (uint8_t)orders[(uint8_t)orders[x] > (uint8_t)orders[y] ? x : y];
        orders[x] = (orders[x] / 256 + orders[y] / 256) * 256 + taller + 1;
        orders[y] = UINT64_MAX;
    }
}

static void make_canonical(code *c)
{
    uint64_t next = 0;
    for (int length = 1; length <= 48; length++, next *= 2)
        for (int s = 0; s < 256; s++)
            if (c->lengths[s] == length)
                c->bits[s] = next++;
}

typedef struct coded {
    uint32_t index, histogram[256], size;
    uint32_t *offsets, *words;
    code code;
} coded;

/* For a frame, the blocks have no counts, and `offsets` has their ends. */
static coded code_symbols(const uint8_t *symbols, size_t count, bool for_frame)
{
    const size_t room = (count + 2) * sizeof(uint64_t);
    coded out = {.offsets = on_host(room), .words = memset(on_host(room), 0, room)};
    for (size_t i = 0; i < count; i++)
        out.histogram[symbols[i]]++;
    out.code = code_by_loop(out.histogram);
    if (for_frame)
        make_canonical(&out.code);
    for (size_t first = 0; first < count; first += BLOCK) {
        uint32_t *words = out.words + out.size + !for_frame;
        uint32_t at = 0;
        for (size_t i = first; i < first + BLOCK && i < count; i++)
            for (int bit = out.code.lengths[symbols[i]]; bit-- > 0; at++)
                words[at / 32] |= (uint32_t)(out.code.bits[symbols[i]] >> bit & 1)
                                  << (31 - at % 32);
        if (!for_frame)
            words[-1] = (at + 31) / 32;
        out.offsets[first / BLOCK] = out.size + (for_frame ? (at + 31) / 32 : 0);
        out.size += (at + 31) / 32 + !for_frame;
    }
    return out;
}

static coded code_text(const uint8_t *text, size_t count, bool for_frame)
{
    uint32_t index;
    coded out = code_symbols(move_to_front_by_loop(bwt_by_loop(text, count, &index), count), count,
                             for_frame);
    out.index = index;
    return out;
}

static frame frame_by_loop(const uint8_t *text, size_t count)
{
    const coded c = code_text(text, count, true);
    const size_t table = (count + BLOCK - 1) / BLOCK * 4;
    const size_t coded_bytes = 256 + table + 4 * (size_t)c.size;
    const bool is_coded = coded_bytes < count;
    frame f = {memset(on_host(HEADER + count), 0, HEADER),
               HEADER + (is_coded ? coded_bytes : count)};
    uint8_t *body = memcpy(f.bytes + HEADER, text, count);
    memcpy(f.bytes, (uint8_t[]){0x89, 'U', 'P', 'Z', 1, 0, is_coded, 0}, 8);
    set_word(f.bytes + 8, (uint32_t)count);
    set_word(f.bytes + 16, (uint32_t)(f.size - HEADER));
    set_word(f.bytes + 28, crc_by_loop(text, count));
    if (is_coded) {
        set_word(f.bytes + 24, c.index);
        for (size_t s = 0; s < 256; s++)
            body[s] = (uint8_t)c.code.lengths[s];
        memcpy(body + 256, c.offsets, table);
        memcpy(body + 256 + table, c.words, 4 * (size_t)c.size);
    }
    reseal(f);
    return f;
}

/* The status, once the device is done. A frame that is accepted must give `text`. */
static ups_status try_frame(ups_plan plan, frame f, const uint8_t *text, size_t count)
{
    void *out = often_shifted(1, NULL, count);
    ups_status status =
        ups_decompress(plan, out, count, often_shifted(1, f.bytes, f.size), f.size, 0);
    status = status ? status : ups_plan_check(plan, NULL);
    const void *restored = fetch(out);
    if (status == UPS_OK)
        assert_memory_equal(restored, text, count);
    return status;
}

TEST(compress_small_frames_are_as_documented_and_restore_the_data)
{
    static const size_t counts[] = {0, 1, 127, 300, 301, 333, 1000, 4096, 4097, 12288, 33001};
    const ups_plan plan = compress_plan((ups_compress_desc){0});
    const ups_plan back = decompress_plan((ups_compress_desc){0});
    for (size_t i = 0; i < 3 * COUNT_OF(counts); i += on_gpu() ? 2 : 1) {
        const size_t count = counts[i / 3];
        const uint8_t *text =
            make_text((text_kind[]){NOISE, count > 5000 ? RUNS : ZEROS, REPEATS}[i % 3], count);
        const frame wanted = frame_by_loop(text, count);
        uint64_t size;
        const ups_compress_args args = {often_shifted(1, NULL, HEADER + count),
                                        HEADER + count,
                                        often_shifted(1, text, count),
                                        count,
                                        .size = i % 2 ? &size : on_device(NULL, sizeof size),
                                        tight_workspace(plan, count)};
        assert_ok(ups_compress_with(plan, &args));
        assert_int_equal(i % 2 ? size : *(uint64_t *)fetch(args.size), wanted.size);
        assert_only_starts_with(args.out, args.out_bytes, wanted.bytes, wanted.size);
        fetch(args.workspace.memory);

        ups_frame_info info;
        assert_ok(ups_frame_describe(wanted.bytes, HEADER, &info));
        assert_true(info.version == 1 && info.original_bytes == count &&
                    info.frame_bytes == wanted.size && info.checksum == crc_by_loop(text, count));
        assert_ok(try_frame(back, wanted, text, count));
    }
}

TEST(text_quick_frame)
{
    enum { COUNT = 5003 };
    const uint8_t *text = make_text(REPEATS, COUNT);
    void *out = on_device(NULL, HEADER + COUNT);
    uint64_t size;
    assert_ok(ups_compress(compress_plan((ups_compress_desc){0}), out, HEADER + COUNT, &size,
                           on_device(text, COUNT), COUNT, NULL));
    assert_true(size < COUNT);
    assert_ok(
        try_frame(decompress_plan((ups_compress_desc){0}), (frame){fetch(out), size}, text, COUNT));
}

static ups_coded_arrays arrays_of(const coded *c, size_t count)
{
    const size_t word = sizeof(uint32_t);
    return (ups_coded_arrays){on_device(&c->index, word),
                              on_device(c->histogram, sizeof c->histogram),
                              on_device(c->offsets, (count + BLOCK - 1) / BLOCK * word),
                              on_device(c->words, c->size * word),
                              c->size,
                              on_device(&c->size, word)};
}

static void check_arrays(const uint8_t *text, size_t count, const coded *wanted)
{
    const size_t table = (count + BLOCK - 1) / BLOCK * 4;
    const size_t room = ups_coded_word_bound(count);
    const ups_coded_arrays arrays = {on_device(NULL, 4),
                                     on_device(NULL, 1024),
                                     on_device(NULL, table),
                                     on_device(NULL, 4 * room),
                                     room,
                                     on_device(NULL, 4)};
    assert_ok(ups_compress_arrays(compress_plan((ups_compress_desc){0}), &arrays,
                                  on_device(text, count), count, NULL));
    assert_holds(arrays.index, uint32_t, wanted->index);
    assert_holds(arrays.size, uint32_t, wanted->size);
    assert_memory_equal(fetch(arrays.histogram), wanted->histogram, 1024);
    assert_memory_equal(fetch(arrays.offsets), wanted->offsets, table);
    assert_only_starts_with(arrays.words, 4 * room, wanted->words, 4 * (size_t)wanted->size);

    const ups_plan back = decompress_plan((ups_compress_desc){0});
    void *out = on_device(NULL, count);
    assert_ok(ups_decompress_arrays(back, out, &arrays, count, NULL));
    assert_ok(ups_plan_check(back, NULL));
    assert_memory_equal(fetch(out), text, count);
}

TEST(compress_small_arrays_are_cudpps)
{
    check_arrays((const uint8_t *)"banana", 7,
                 &(coded){4,
                          {[0] = 2, [3] = 2, [97] = 1, [99] = 1, [110] = 1},
                          2,
                          (uint32_t[]){0},
                          (uint32_t[]){1, 0x98aa0000}});
    static const size_t counts[] = {0, 1, 2, 40, 300, 4096, 4097, 9001};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i += on_gpu() ? 5 : 1) {
        const size_t count = counts[i / 2];
        const uint8_t *text = make_text(i % 2 ? NOISE : i % TEXT_KINDS, count);
        const coded wanted = code_text(text, count, false);
        check_arrays(text, count, &wanted);
    }
}

/* A writer may choose any code, so a reader must take the longest that the format allows. */
TEST(compress_small_codes_of_48_bits_are_read)
{
    enum { COUNT = 4000 };
    uint8_t *text = memset(on_host(COUNT), 0, COUNT);
    text[0] = 1; /* The transforms give 3,998 zeros and two ones. */
    frame f = frame_by_loop(text, COUNT);
    uint8_t *body = f.bytes + HEADER;
    memset(body, 0, COUNT);
    memcpy(body, (uint8_t[]){1, 48}, 2);
    set_word(body + 256, (3998 + 2 * 48 + 31) / 32);
    for (size_t at = 3998; at < 3998 + 2 * 48; at += 48)
        set_word(body + 260 + at / 32 * 4, 1U << (31 - at % 32));
    f.size = HEADER + 260 + 4 * (size_t)word_at(body + 256);
    set_word(f.bytes + 16, (uint32_t)(f.size - HEADER));
    reseal(f);
    const ups_plan plan = decompress_plan((ups_compress_desc){0});
    assert_ok(try_frame(plan, f, text, COUNT));
    body[1] = 49;
    reseal(f);
    assert_refused(try_frame(plan, f, text, COUNT), UPS_ERROR_DATA, "damaged");
}

TEST(compress_small_cut_and_damaged_frames_are_refused)
{
    for (size_t count = 50; count < 1000; count *= 16) {
        const ups_plan plan = decompress_plan((ups_compress_desc){0});
        const uint8_t *text = make_text(REPEATS, count);
        const frame sound = frame_by_loop(text, count);
        for (size_t at = 0; at < sound.size; at += on_gpu()      ? 1 + sound.size / 6
                                                   : at < HEADER ? 1
                                                                 : 1 + count / 70) {
            ups_frame_info info;
            assert_refused(try_frame(plan, (frame){sound.bytes, at}, text, count), UPS_ERROR_DATA,
                           "cut short");
            const frame f = copy_of(sound);
            f.bytes[at] ^= 1 << random_below(8);
            assert_refused(try_frame(plan, f, text, count), UPS_ERROR_DATA, "damaged");
            assert_int_equal(ups_frame_describe(f.bytes, f.size, &info),
                             at < HEADER ? UPS_ERROR_DATA : UPS_OK);
        }
        assert_refused(try_frame(plan, sound, text, count - 1), UPS_ERROR_DATA, "length");
        const frame later = copy_of(sound);
        later.bytes[4] = 2;
        reseal(later);
        assert_refused(try_frame(plan, later, text, count), UPS_ERROR_DATA, "later version");
        release_all();
    }
}

TEST(compress_a_header_cannot_ask_for_much_memory)
{
    ups_frame_info info;
    const frame f = frame_by_loop(make_text(ZEROS, 1000), 1000);
    assert_refused(ups_frame_describe(f.bytes, HEADER - 1, &info), UPS_ERROR_DATA, "cut short");
    set_word(f.bytes + 8, (uint32_t)(8 * f.size));
    reseal(f);
    assert_refused(ups_frame_describe(f.bytes, f.size, &info), UPS_ERROR_DATA, "header");
}

static void damage(uint8_t *bytes, size_t count)
{
    for (size_t left = 1 + random_below(3); left > 0; left--) {
        uint8_t *at = bytes + random_below(count);
        *at = (uint8_t)(uint64_t[]){*at ^ 1U << random_below(8), *at + 1U, *at - 1U, 0,
                                    random_bits()}[random_below(5)];
    }
}

/* The checksums are made right again, so that the damage reaches the decoder. */
TEST(compress_fuzzed_frames_and_arrays_do_no_harm)
{
    const char *setting = getenv("UPSWEEP_FUZZ_ROUNDS");
    for (long round = setting ? strtol(setting, NULL, 10) : on_gpu() ? 1 : 16; round > 0; round--) {
        const ups_plan plan = decompress_plan((ups_compress_desc){0});
        const size_t count = 600 + random_below(9000);
        const size_t table = (count + BLOCK - 1) / BLOCK * 4;
        const uint8_t *text = make_text(round % 2 ? REPEATS : RUNS, count);
        const frame sound = frame_by_loop(text, count);
        const coded sound_arrays = code_text(text, count, false);
        size_t refused = 0;
        for (size_t i = 0; i < 20; i++) {
            const frame f = copy_of(sound);
            const size_t starts[] = {4, HEADER, HEADER + 256, HEADER + 256 + table, f.size};
            damage(f.bytes + starts[i % 4], starts[i % 4 + 1] - starts[i % 4]);
            reseal(f);
            const ups_status status = try_frame(plan, f, text, count);
            assert_true(status == UPS_OK || status == UPS_ERROR_DATA);
            refused += status == UPS_ERROR_DATA;

            coded c = sound_arrays;
            c.offsets = memcpy(on_host(table), c.offsets, table);
            c.words = memcpy(on_host(4 * (size_t)c.size), c.words, 4 * (size_t)c.size);
            const frame parts[] = {{(uint8_t *)&c.index, 4},
                                   {(uint8_t *)c.histogram, 64},
                                   {(uint8_t *)c.offsets, table},
                                   {(uint8_t *)c.words, 4},
                                   {(uint8_t *)c.words, 4 * (size_t)c.size}};
            damage(parts[i % 5].bytes, parts[i % 5].size);
            ups_coded_arrays arrays = arrays_of(&c, count);
            arrays.word_room -= i == 0;
            void *out = on_device(NULL, count);
            ups_status found = ups_decompress_arrays(plan, out, &arrays, count, NULL);
            found = found ? found : ups_plan_check(plan, NULL);
            assert_true(found == UPS_ERROR_DATA || (found == UPS_OK && i > 0));
            fetch(out);
        }
        assert_true(refused > 5);
        release_all();
    }
}

TEST(compress_small_mistakes_are_refused)
{
    const ups_plan plan = compress_plan((ups_compress_desc){0});
    const ups_plan back = decompress_plan((ups_compress_desc){0});
    char *a = on_device(NULL, 2048);
    uint32_t *w = (uint32_t *)(a + 64);
    uint64_t size = 77;
    assert_refused(ups_compress(plan, w, 43, &size, a, 4, NULL), UPS_ERROR_ARGUMENT, "needs 44");
    assert_refused(ups_compress(plan, w, 44, NULL, a, 4, NULL), UPS_ERROR_ARGUMENT, "`size`");
    assert_refused(ups_compress(plan, a, 44, &size, a, 4, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_compress(plan, w, SIZE_MAX, &size, a, UPS_MAX_TEXT + 1, NULL),
                   UPS_ERROR_ARGUMENT, "2^31");
    assert_refused(ups_compress(back, w, 44, &size, a, 4, NULL), UPS_ERROR_HANDLE, "decompress");
    assert_refused(ups_decompress(back, NULL, 4, a, 44, NULL), UPS_ERROR_ARGUMENT, "`out` is NULL");
    ups_coded_arrays arrays = {w, w + 16, w + 1, w + 4, 3, w + 2};
    assert_refused(ups_compress_arrays(plan, &arrays, a, 4, NULL), UPS_ERROR_ARGUMENT, "word_room");
    arrays.word_room = 13;
    assert_refused(ups_compress_arrays(plan, &arrays, a, 4, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_decompress_arrays(back, a, NULL, 4, NULL), UPS_ERROR_ARGUMENT, "NULL");
    assert_untouched(a);
    assert_int_equal(size, 77);
}

TEST(compress_graphs_replay_on_new_data)
{
    enum { COUNT = 10007 };
    skip_unless(on_gpu());
    const ups_plan plan = compress_plan((ups_compress_desc){0});
    const ups_plan back = decompress_plan((ups_compress_desc){0});
    const uint8_t *first = make_text(REPEATS, COUNT);
    const frame first_frame = frame_by_loop(first, COUNT);
    const void *given = on_device(first_frame.bytes, first_frame.size);
    ups_stream stream = new_stream();
    void *in = on_device(NULL, COUNT);
    void *out = on_device(NULL, HEADER + COUNT);
    void *restored = on_device(NULL, COUNT);
    uint64_t *size = on_device(NULL, sizeof *size);
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_compress(plan, out, HEADER + COUNT, size, in, COUNT, stream));
    assert_ok(ups_decompress(back, restored, COUNT, given, first_frame.size, stream));
    void *graph = end_capture(stream, &nodes);
    for (text_kind kind = 0; kind < TEXT_KINDS; kind++) {
        const uint8_t *text = make_text(kind, COUNT);
        const frame wanted = frame_by_loop(text, COUNT);
        assert_ok(ups_upload(device, in, text, COUNT, stream));
        assert_ok(ups_upload(device, restored, text, COUNT, stream));
        replay(graph, stream);
        assert_ok(ups_plan_check(back, stream));
        assert_holds(size, uint64_t, wanted.size);
        assert_memory_equal(fetch(out), wanted.bytes, wanted.size);
        assert_memory_equal(fetch(restored), first, COUNT);
    }
    destroy_graph(graph);
}
