#include "fuzz.h"

#include "spies.h"

#include <float.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

enum {
    PATHS = 3,
    ADDRESS_BITS = 48,
    MOST_TARGETS = 64,
    MOST_BLOCKS = 128,
    MOST_ARRAY_BYTES = 2 << 20,
    MOST_OWN_BYTES = 32 << 20
};

ups_device *fuzzed;
ups_plan plan;

static void (*targets[MOST_TARGETS])(void);
static ups_device *devices[PATHS];
static size_t target_count, device_count, successes;
static bool is_cpu;
static const uint8_t *unread, *end;
static jmp_buf abandon;

static struct block {
    char *memory;
    size_t size;
    bool on_host, is_array;
    uint64_t digest;
} blocks[MOST_BLOCKS];
static size_t block_count;

void add_target(const char *name, void (*target)(void))
{
    const char *wanted = getenv("STRESS_TARGETS");
    if (!wanted || fnmatch(wanted, name, FNM_EXTMATCH) == 0)
        targets[target_count++] = target;
}

bool fuzzes_the_cpu(void)
{
    return is_cpu;
}

unsigned a_byte(void)
{
    return unread < end ? *unread++ : 0;
}

bool a_flag(void)
{
    return a_byte() & 1;
}

bool rarely(void)
{
    return a_byte() >= 250;
}

int a_choice(int choices)
{
    const int wild[] = {-1, choices, 256, INT_MAX, INT_MIN};
    return rarely() ? wild[a_byte() % COUNT_OF(wild)] : (int)(a_byte() % (unsigned)choices);
}

static size_t near_a_power(unsigned powers)
{
    const unsigned power = a_byte() % powers;
    return (power < 64 ? (size_t)1 << power : 0) + a_byte() % 3 - 1;
}

size_t a_count(void)
{
    const unsigned kind = a_byte();
    if (kind >= 224)
        return near_a_power(kind >= 240 ? 65 : 18);
    const size_t low = a_byte();
    return kind < 64 ? low % 8 : kind < 160 ? low : (kind - 159) * (kind < 216 ? 32 : 1024) + low;
}

size_t a_few(size_t most)
{
    return rarely() ? near_a_power(65) : a_byte() % (most + 1);
}

double a_real(void)
{
    static const double wild[] = {NAN,     INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN,
                                  FLT_MAX, FLT_MIN,  0x1p63,    -0x1p63, 0x1p64,   -0.0};
    const unsigned kind = a_byte();
    return kind >= 232 ? wild[kind % COUNT_OF(wild)] : ldexp(a_byte() - 32.0, (int)kind % 12 - 8);
}

ups_type a_type(void)
{
    return rarely() ? (ups_type)a_choice(UPS_STRUCT + 1)
                    : UPS_I8 + a_byte() % (is_cpu ? UPS_F64 : UPS_STRUCT);
}

ups_type a_counter(void)
{
    return rarely() ? a_type() : UPS_I32 + a_byte() % 4;
}

ups_type a_float(void)
{
    return rarely() ? a_type() : UPS_F32 + a_byte() % 2;
}

size_t times(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

size_t plus(size_t a, size_t b)
{
    return a + b < a ? SIZE_MAX : a + b;
}

size_t extent(size_t rows, size_t columns, size_t pitch)
{
    return rows && columns ? plus(times(rows - 1, pitch ? pitch : columns), columns) : 0;
}

static uint64_t digest_of(const struct block *block)
{
    uint64_t digest = 0;
    for (size_t at = 0; block->on_host && at < block->size; at += 1 + block->size / 256)
        digest = digest * 257 + (uint8_t)block->memory[at];
    return digest;
}

static struct block *new_block(size_t size, bool on_host)
{
    void *memory = NULL;
    if (block_count == MOST_BLOCKS || (on_host && size > MOST_ARRAY_BYTES))
        longjmp(abandon, 1);
    if (on_host)
        assert_int_equal(posix_memalign(&memory, 16, size), 0);
    else if (ups_alloc(fuzzed, &memory, size + !size) != UPS_OK)
        longjmp(abandon, 1);
    blocks[block_count] = (struct block){memory, size, on_host};
    return &blocks[block_count++];
}

void damage(void *memory, size_t size)
{
    for (unsigned left = a_byte() % 4; left > 0 && size > 0; left--)
        ((uint8_t *)memory)[a_count() % size] ^= (uint8_t)a_byte();
}

static void fill(char *items, ups_type type, size_t count, size_t limit)
{
    enum { ANY_BITS, BELOW, RISING, CHAINED };
    const size_t size = ups_type_size(type);
    const uint64_t seed = a_byte();
    const unsigned kind = seed % 8 < 4 ? seed % 8 : seed % 8 < 6 ? RISING : BELOW;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = scramble(seed << 32 | i);
        if (kind == BELOW)
            value %= limit + !limit;
        else if (kind == RISING)
            value = count > 1 ? (uint64_t)((__uint128_t)limit * i / (count - 1)) : limit;
        else if (kind == CHAINED)
            value = i + 1 < count ? i + 1 : UINT64_MAX;
        if (kind != ANY_BITS && type == UPS_F32)
            memcpy(&value, &(float){(float)(int64_t)value}, size);
        else if (kind != ANY_BITS && type == UPS_F64)
            memcpy(&value, &(double){(double)(int64_t)value}, size);
        memcpy(items + i * size, &value, size);
    }
    if (seed >= 192)
        damage(items, count * size);
}

static void *filled_block(ups_type type, size_t count, size_t limit, size_t shift, bool on_host)
{
    if (ups_type_size(type) == 0) { /* A struct, or a type that the run must refuse. */
        count = times(count, UPS_MAX_STRUCT_BYTES);
        type = UPS_U8;
    }
    const size_t size = ups_type_size(type);
    if (times(count, size) >> ADDRESS_BITS)
        count = 1;
    struct block *block = new_block(shift + count * size, on_host);
    if (on_host) {
        memset(block->memory, 0, shift);
        fill(block->memory + shift, type, count, limit);
    }
    block->digest = digest_of(block);
    return block->memory + shift;
}

void *host_array(ups_type type, size_t count, size_t limit)
{
    return filled_block(type, count, limit, 0, true);
}

void *array_to(ups_type type, size_t count, size_t limit)
{
    const unsigned kind = a_byte();
    if (kind == 255)
        return NULL;
    const struct block *earlier =
        kind >= 248 && block_count ? &blocks[a_byte() % block_count] : NULL;
    if (earlier && earlier->is_array && ups_type_size(type) &&
        earlier->size >= times(count, ups_type_size(type)))
        return earlier->memory;
    const size_t shift = kind == 247 ? 1 : kind >= 200 ? kind % 8 * ups_type_size(type) : 0;
    void *items = filled_block(type, count, limit, shift, is_cpu);
    blocks[block_count - 1].is_array = true;
    return items;
}

void *array(ups_type type, size_t count)
{
    return array_to(type, count, 200);
}

void *bytes(size_t count, size_t size)
{
    return array(UPS_U8, times(count, size));
}

void *scalars(ups_type type, size_t count)
{
    return filled_block(type, count, 200, 0, is_cpu || a_flag());
}

const uint64_t *a_count_at(size_t bound)
{
    if (a_byte() < 192)
        return NULL;
    struct block *block = new_block(sizeof(uint64_t), is_cpu || a_flag());
    if (block->on_host)
        *(uint64_t *)block->memory = rarely() ? a_count() : bound - a_count() % (bound + !bound);
    block->digest = digest_of(block);
    return (const uint64_t *)block->memory;
}

static void *lend(void *context, size_t size, ups_stream stream)
{
    (void)context, (void)stream;
    void *memory;
    return ups_alloc(fuzzed, &memory, size + !size) == UPS_OK ? memory : NULL;
}

static void take_back(void *context, void *memory, ups_stream stream)
{
    (void)context, (void)stream;
    ups_free(fuzzed, memory);
}

ups_workspace a_workspace(size_t count)
{
    static const ups_allocator lender = {lend, take_back};
    const unsigned kind = a_byte();
    size_t size;
    if (kind < 160 || ups_plan_workspace_size(plan, count, &size) != UPS_OK)
        return (ups_workspace){.allocator = kind < 128 ? NULL : &lender};
    size = kind < 248 ? size : size / 2;
    struct block *block = new_block(size, is_cpu);
    if (is_cpu)
        memset(block->memory, (int)kind, size);
    block->digest = digest_of(block);
    return (ups_workspace){block->memory, size};
}

const char *a_text(void)
{
    static const char *const words[] = {"a", "x", "i", "(", ")", "{", " ", "struct ", "if", "\\\n"};
    struct block *block = new_block(64, true);
    char *last = memset(block->memory, 0, block->size);
    for (unsigned count = a_byte() % 8 + 1; count > 0; count--)
        last = stpcpy(last, words[a_byte() % COUNT_OF(words)]);
    block->digest = digest_of(block);
    return block->memory;
}

ups_struct a_layout(void)
{
    const size_t alignment = rarely() ? a_few(40) : (size_t)1 << a_byte() % 5;
    return (ups_struct){rarely() ? NULL : "t", alignment * (a_few(20) + 1), alignment};
}

const ups_code *a_code(void)
{
    static const char identity[UPS_MAX_STRUCT_BYTES];
    static ups_code code;
    if (is_cpu || a_flag())
        return NULL;
    code = (ups_code){OR_ZERO(a_text()),
                      OR_ZERO(a_text()),
                      OR_ZERO(a_text()),
                      OR_ZERO(OR_ZERO(identity)),
                      a_layout(),
                      a_layout(),
                      a_flag() ? a_layout() : (ups_struct){0}};
    return &code;
}

bool tried(ups_status status)
{
    if (status == UPS_ERROR_DEVICE || (status != UPS_OK && !ups_last_error()[0]))
        fail_msg("%s: \"%s\"", ups_status_name(status), ups_last_error());
    for (struct block *block = blocks; block < blocks + block_count; block++) {
        const uint64_t digest = digest_of(block);
        if (status == UPS_ERROR_ARGUMENT && block->is_array && digest != block->digest)
            fail_msg("a refused call wrote to an array: %s", ups_last_error());
        block->digest = digest;
    }
    ups_set_error(UPS_OK, "");
    successes += status == UPS_OK;
    return status == UPS_OK;
}

size_t fuzz(const uint8_t *input, size_t size)
{
    const books before = read_books();
    unread = input;
    end = input + size;
    successes = 0;
    void (*const target)(void) = targets[a_byte() % target_count];
    fuzzed = devices[a_byte() % device_count];
    assert_ok(ups_device_set_threads(fuzzed, a_byte() < 192 ? 1 : 3));
    limit_blocks(MOST_OWN_BYTES);
    if (!setjmp(abandon))
        target();
    limit_blocks(SIZE_MAX);

    assert_ok(ups_plan_destroy(plan));
    plan = 0;
    for (; block_count > 0; block_count--) {
        const struct block *block = &blocks[block_count - 1];
        if (block->on_host)
            free(block->memory);
        else
            assert_ok(ups_free(fuzzed, block->memory));
    }
    forget_modules(fuzzed);
    assert_int_equal(read_books().blocks, before.blocks);
    assert_int_equal(read_books().handles, before.handles);
    return successes;
}

void open_fuzzed_devices(const char *name)
{
    static const char *const paths[2][PATHS] = {{"sm_75", "sm_80", "sm_90"},
                                                {"baseline", "avx2", "avx512"}};
    is_cpu = strcmp(name, "cpu") == 0;
    set_setting("UPSWEEP_CC", "/dev/null");
    set_setting("UPSWEEP_CACHE_DIR", "/dev/null");
    for (device_count = 0; device_count < PATHS; device_count++) {
        ups_device_info info;
        set_setting(is_cpu ? "UPSWEEP_CPU_PATH" : "UPSWEEP_GPU_PATH", paths[is_cpu][device_count]);
        if (ups_device_open(&devices[device_count], name) != UPS_OK)
            break;
        assert_ok(ups_device_describe(devices[device_count], &info));
        assert_true(is_cpu || strstr(info.compiler, "fake_nvrtc"));
        spy_on(devices[device_count]);
    }
    assert_true(device_count > 0 && target_count > 0);
}

void close_fuzzed_devices(void)
{
    while (device_count > 0)
        assert_ok(ups_device_close(devices[--device_count]));
}
