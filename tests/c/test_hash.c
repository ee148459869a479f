/* Hash tables against a sorted list of pairs, through random series of calls. */
#include "keys.h"

DEFINE_PLAN_MAKER(hash_plan, ups_hash_desc, ups_plan_hash)

/* Keys are kept with their sign flipped, so that all are in the order of unsigned numbers. */
typedef struct pair {
    uint64_t key, value;
    size_t age;
} pair;

typedef struct model {
    ups_hash_desc desc;
    ups_plan table;
    size_t key_size, value_size;
    uint64_t sign;
    pair *pairs;
    size_t count, ages;
} model;

static model new_model(ups_hash_desc desc, size_t room)
{
    const size_t size = ups_type_size(desc.key_type);
    const bool is_signed = desc.key_type == UPS_I32 || desc.key_type == UPS_I64;
    return (model){desc,
                   hash_plan(desc),
                   size,
                   ups_type_size(desc.value_type),
                   (uint64_t)is_signed << (8 * size - 1),
                   on_host(room * sizeof(pair))};
}

static uint64_t word_at(const void *words, size_t i, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, (const char *)words + i * size, size);
    return word;
}

static int by_key_and_age(const void *a, const void *b)
{
    const pair *x = a;
    const pair *y = b;
    return x->key != y->key ? (x->key > y->key ? 1 : -1) : (x->age > y->age) - (x->age < y->age);
}

static int by_age(const void *a, const void *b)
{
    return by_key_and_age(&(pair){.age = ((const pair *)a)->age},
                          &(pair){.age = ((const pair *)b)->age});
}

static size_t first_not_below(const model *it, uint64_t key, bool or_equal)
{
    size_t low = 0;
    for (size_t high = it->count; low < high;) {
        const uint64_t middle = it->pairs[(low + high) / 2].key;
        if (middle < key || (or_equal && middle == key))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

typedef enum shape { STRIDED = SPREADS, SHAPES } shape;

/* Some are keys that the table has. */
static char *keys_for(const model *it, int how, size_t count)
{
    char *keys =
        random_keys(it->desc.key_type, how == STRIDED ? UNIFORM : (spread)how, count + 1, 0);
    const size_t shift = random_below(8 * it->key_size - 16);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = how == STRIDED ? i << shift : word_at(keys, i, it->key_size);
        if (it->count > 0 && random_below(3) == 0)
            key = it->pairs[random_below(it->count)].key ^ it->sign;
        memcpy(keys + i * it->key_size, &key, it->key_size);
    }
    return keys;
}

static void add_to_model(model *it, const char *keys, const char *values,
                         ups_hash_insert_args batch)
{
    it->count = batch.replaces ? 0 : it->count;
    for (size_t i = 0; i < batch.count; i++)
        it->pairs[it->count++] = (pair){word_at(keys, i, it->key_size) ^ it->sign,
                                        word_at(values, i, it->value_size), it->ages++};
    qsort(it->pairs, it->count, sizeof(pair), by_key_and_age);
    size_t kept = 0;
    for (size_t i = 0; i < it->count; i++) {
        if (it->desc.kind == UPS_HASH_MULTI || !kept || it->pairs[kept - 1].key != it->pairs[i].key)
            it->pairs[kept++] = it->pairs[i];
        else if (batch.overwrites)
            it->pairs[kept - 1] = it->pairs[i];
    }
    it->count = kept;
    if (it->desc.kind != UPS_HASH_IDS)
        return;
    qsort(it->pairs, it->count, sizeof(pair), by_age);
    for (size_t i = 0; i < it->count; i++)
        it->pairs[i].value = i;
    qsort(it->pairs, it->count, sizeof(pair), by_key_and_age);
}

static void insert(model *it, int how, ups_hash_insert_args batch)
{
    const char *keys = keys_for(it, how, batch.count);
    const char *values = random_bytes(batch.count * it->value_size);
    batch.keys = often_shifted(it->key_size, keys, batch.count * it->key_size);
    if (it->desc.kind != UPS_HASH_IDS)
        batch.values = often_shifted(it->value_size, values, batch.count * it->value_size);
    if (random_below(2)) {
        const size_t kept = it->desc.kind == UPS_HASH_MULTI && !batch.replaces ? it->count : 0;
        assert_ok(ups_plan_workspace_size(it->table, kept + batch.count, &batch.workspace.bytes));
        batch.workspace.memory = on_device(NULL, batch.workspace.bytes);
    }
    assert_ok(ups_hash_insert_with(it->table, &batch));
    if (batch.workspace.memory)
        fetch(batch.workspace.memory);
    add_to_model(it, keys, values, batch);
}

static void erase(model *it, int how, size_t count)
{
    const char *keys = keys_for(it, how, count);
    assert_ok(ups_hash_remove(it->table, on_device(keys, count * it->key_size), count, NULL));
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = word_at(keys, i, it->key_size) ^ it->sign;
        const size_t at = first_not_below(it, key, false);
        if (at < it->count && it->pairs[at].key == key)
            it->pairs[at].age = SIZE_MAX;
    }
    size_t kept = 0;
    for (size_t i = 0; i < it->count; i++)
        if (it->pairs[i].age != SIZE_MAX)
            it->pairs[kept++] = it->pairs[i];
    it->count = kept;
}

/* Looks for every key that the table has, and for others. */
static void check_finds(const model *it)
{
    const bool is_multi = it->desc.kind == UPS_HASH_MULTI;
    const size_t size = is_multi ? sizeof(ups_hash_range) : it->value_size;
    const size_t count = it->count + 1 + random_below(700);
    char *keys = keys_for(it, (int)random_below(SHAPES), count);
    for (size_t i = 0; i < it->count; i++)
        memcpy(keys + i * it->key_size, &(uint64_t){it->pairs[i].key ^ it->sign}, it->key_size);
    uint8_t *flags = often_shifted(1, NULL, count);
    void *out = often_shifted(size, NULL, count * size);
    assert_ok(ups_hash_find(it->table, flags, out,
                            often_shifted(it->key_size, keys, count * it->key_size), count, NULL));
    const uint8_t *found = fetch(flags);
    const void *got = fetch(out);
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = word_at(keys, i, it->key_size) ^ it->sign;
        const size_t start = first_not_below(it, key, false);
        const size_t length = first_not_below(it, key, true) - start;
        uint64_t wanted = it->desc.kind == UPS_HASH_IDS ? UINT64_MAX >> (64 - 8 * size) : 0;
        if (length > 0)
            wanted = is_multi ? start | length << 32 : it->pairs[start].value;
        assert_int_equal(found[i], length > 0);
        assert_int_equal(word_at(got, i, size), wanted);
    }
}

static void check_items(const model *it)
{
    const bool has_ids = it->desc.kind == UPS_HASH_IDS;
    void *keys_out = on_device(NULL, it->count * it->key_size);
    void *values_out = has_ids ? NULL : on_device(NULL, it->count * it->value_size);
    assert_ok(ups_hash_items(it->table, keys_out, values_out, it->count, NULL));
    const void *keys = fetch(keys_out);
    const void *values = has_ids ? NULL : fetch(values_out);
    size_t distinct = 0;
    for (size_t i = 0; i < it->count; i++) {
        const pair one = it->pairs[i];
        distinct += i == 0 || one.key != it->pairs[i - 1].key;
        assert_int_equal(word_at(keys, has_ids ? one.value : i, it->key_size) ^ it->sign, one.key);
        assert_true(has_ids || word_at(values, i, it->value_size) == one.value);
    }
    size_t size;
    size_t capacity;
    assert_ok(ups_hash_size(it->table, &size, &capacity, NULL));
    assert_int_equal(size, distinct);
    assert_true(capacity >= it->count);
}

static void check_series(ups_hash_desc desc, size_t largest, int calls)
{
    desc.seed = random_bits();
    model it = new_model(desc, (size_t)calls * largest);
    for (int call = 0; call < calls; call++) {
        const int how = random_below(3) ? (int)random_below(SHAPES) : UNIFORM;
        const size_t count =
            random_below(4) ? largest - random_below(largest / 4) : random_below(3);
        const bool is_map = desc.kind == UPS_HASH_MAP;
        if (is_map && call % 3 == 2)
            erase(&it, how, count);
        else
            insert(&it, how,
                   (ups_hash_insert_args){.count = count,
                                          .replaces = random_below(5) == 0,
                                          .overwrites = is_map && random_below(3) == 0});
        if (random_below(8) == 0)
            assert_ok(ups_hash_reserve(it.table, it.count + random_below(largest), NULL));
        check_finds(&it);
    }
    check_items(&it);
    release_all();
}

static void check_kind(ups_hash_kind kind)
{
    static const ups_type types[][2] = {
        {UPS_U32, UPS_U32}, {UPS_I32, UPS_I64}, {UPS_I64, UPS_U32}, {UPS_U64, UPS_U64}};
    for (size_t round = 0; round < (on_gpu() ? 4 : 12); round++) {
        const size_t largest = (size_t[]){40, 700, 5000}[(round + kind) % 3];
        const ups_hash_desc desc = {types[round % 4][0], types[round % 4][1], kind,
                                    .capacity = random_below(2) * 2 * largest,
                                    .load = random_below(2) ? 0.9 : 0};
        check_series(desc, largest, 7);
    }
}

TEST(hash_map_through_random_calls)
{
    check_kind(UPS_HASH_MAP);
}

TEST(hash_ids_through_random_calls)
{
    check_kind(UPS_HASH_IDS);
}

TEST(hash_multi_through_random_calls)
{
    check_kind(UPS_HASH_MULTI);
}

/* The CPU sorts only batches as long as these, and only where the table may have to grow. */
TEST(hash_tables_of_long_batches)
{
    check_series((ups_hash_desc){UPS_U32, UPS_F32, .load = 0.9}, 90000, 4);
    check_series((ups_hash_desc){UPS_I64, UPS_I32, UPS_HASH_IDS}, 90000, 2);
    check_series((ups_hash_desc){UPS_U32, UPS_U32, UPS_HASH_MULTI, .load = 0.9}, 30000, 2);
}

/* A GPU builds these by zones. At this load, many keys run out of theirs. */
TEST(hash_tables_of_long_builds)
{
    enum { COUNT = 270000 };
    skip_unless(on_gpu());
    const ups_hash_desc descs[] = {{UPS_U32, UPS_U32, .load = 0.9},
                                   {UPS_U64, UPS_U64, .load = 0.9},
                                   {UPS_U32, UPS_U32, UPS_HASH_MULTI}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_hash_desc desc = descs[i];
        desc.capacity = COUNT + 99;
        desc.seed = 1;
        model it = new_model(desc, COUNT + 99);
        for (int how = 0; how < SHAPES; how += i == 0 ? 1 : 3) {
            insert(&it, how, (ups_hash_insert_args){.count = COUNT, .replaces = true});
            insert(&it, how, (ups_hash_insert_args){.count = 99});
            check_finds(&it);
            check_items(&it);
        }
        release_all();
    }
}

TEST(hash_build_from_every_spread)
{
    for (int how = 0; how < SHAPES; how++) {
        const ups_hash_desc desc = {how % 2 ? UPS_U32 : UPS_I64, UPS_U32, .capacity = 3000,
                                    .fixed = true, .seed = random_bits()};
        model it = new_model(desc, 3000);
        insert(&it, how, (ups_hash_insert_args){.count = 3000, .overwrites = how % 4 < 2});
        check_finds(&it);
        check_items(&it);
        release_all();
    }
}

/* Near the end, keys run past a thread's last bucket: once each, or more often than it can list. */
TEST(hash_map_by_many_threads)
{
    enum { BATCH = 1 << 15, KEYS = 8 * BATCH };
    skip_unless(!on_gpu());
    assert_ok(ups_device_set_threads(device, 4));
    uint32_t *keys = on_host(KEYS * sizeof *keys);
    uint32_t *values = on_host(KEYS * sizeof *values);
    for (uint32_t fresh = BATCH; fresh >= BATCH / 64; fresh /= 64) {
        const ups_plan table =
            hash_plan((ups_hash_desc){UPS_U32, .capacity = KEYS + BATCH, .load = 0.9, .seed = 1});
        for (uint32_t first = 0; first < KEYS; first += fresh) {
            for (uint32_t i = 0; i < BATCH; i++) {
                keys[i] = first + i % fresh;
                values[i] = first + i;
            }
            assert_ok(ups_hash_insert_with(
                table, &(ups_hash_insert_args){keys, values, BATCH, .overwrites = true}));
        }
        for (uint32_t i = 0; i < KEYS; i++)
            keys[i] = i;
        size_t size;
        assert_ok(ups_hash_find(table, NULL, values, keys, KEYS, NULL));
        assert_ok(ups_hash_size(table, &size, NULL, NULL));
        assert_int_equal(size, KEYS);
        for (uint32_t i = 0; i < KEYS; i++)
            assert_int_equal(values[i], i + BATCH - fresh);
        assert_ok(ups_hash_remove(table, keys, KEYS - 1, NULL));
        assert_ok(ups_hash_items(table, keys, values, 1, NULL));
        assert_int_equal(keys[0], KEYS - 1);
    }
}
