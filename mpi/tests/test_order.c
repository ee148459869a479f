/* Sorts and top-k. */
#include "ranks.h"

typedef enum spread { ANY_BITS, FEW, EQUAL, RISING, SPREADS } spread;

static char *keys_of(ups_type type, spread shape, size_t count)
{
    const size_t size = ups_type_size(type);
    if (shape == FEW || shape == EQUAL)
        return small_numbers(type, count, -2, shape == FEW ? 5 : 1);
    char *keys = random_bytes(count * size);
    for (size_t i = 0; shape == RISING && i < count; i++)
        memcpy(keys + i * size, &i, size);
    return keys;
}

static void check_sort(const ups_sort_desc *desc, ups_plan plain, ups_plan across, size_t total,
                       spread shape, split from, split to)
{
    const size_t key = ups_type_size(desc->type);
    const size_t value = desc->value_bytes + ups_type_size(desc->index_type);
    const char *keys = keys_of(desc->type, shape, total);
    const char *values = random_bytes(total * value);
    const slice mine = slice_of(from, total);
    const slice share = from == to ? mine : slice_of(to, total);
    const ups_sort_args wanted = {.out = on_device(NULL, total * key),
                                  .in = on_device(keys, total * key),
                                  .count = total,
                                  .values_out = value ? on_device(NULL, total * value) : NULL,
                                  .values =
                                      desc->value_bytes ? on_device(values, total * value) : NULL};
    ups_sort_args got = {.out = on_device(NULL, share.count * key),
                         .in = slice_on_device(mine, keys, key),
                         .count = mine.count,
                         .values_out = value ? on_device(NULL, share.count * value) : NULL,
                         .values = desc->value_bytes ? slice_on_device(mine, values, value) : NULL};
    if (from == to) {
        got.out = desc->index_type ? NULL : (void *)got.in;
        got.values_out = desc->value_bytes ? (void *)got.values : got.values_out;
    }
    assert_ok(ups_sort_with(plain, &wanted));
    assert_ok(ups_mpi_sort_with(across, &got, share.count, WORLD));
    if (got.out)
        assert_part(got.out, wanted.out, share.first * key, share.count * key);
    if (value)
        assert_part(got.values_out, wanted.values_out, share.first * value, share.count * value);
}

static void check_sorts(const ups_sort_desc *desc)
{
    const size_t sizes[] = {0, 1, 5, 300, 9001};
    const ups_plan plain = PLAIN(sort, desc);
    const ups_plan across = ACROSS(sort, desc);
    for (size_t i = 0; i < COUNT_OF(sizes) + SPREADS; i += FEWER(3, 1)) {
        const split from = (split)random_below(SPLITS);
        check_sort(desc, plain, across, sizes[i < COUNT_OF(sizes) ? i : COUNT_OF(sizes) - 1],
                   (spread)(i % SPREADS), from, (split)random_below(SPLITS));
    }
    release_all();
}

TEST(sorts_equal_the_plain_ones)
{
    check_sorts(&(ups_sort_desc){UPS_U32});
    if (on_gpu())
        return;
    check_sorts(&(ups_sort_desc){UPS_F32, .descending = true, .index_type = UPS_U32});
    check_sorts(&(ups_sort_desc){UPS_F64, .value_bytes = 3});
    check_sorts(&(ups_sort_desc){UPS_I8, .descending = true, .index_type = UPS_I64});
    check_sorts(&(ups_sort_desc){UPS_I64, .value_bytes = 24, .first_bit = 1, .end_bit = 11});
}

/* The way of messages that are too long for MPI's ints. Only some ranks need ask for it. */
TEST(a_sort_goes_through_small_buffers)
{
    set_setting("UPSWEEP_MPI_BUFFER", rank % 2 ? NULL : "5001");
    check_sorts(&(ups_sort_desc){UPS_F32, .value_bytes = 4});
}

TEST(equal_keys_leave_the_ranks_even)
{
    enum { TOTAL = 200003 };
    const slice mine = slice_of(WITH_GAPS, TOTAL);
    ups_mpi_slice where;
    assert_ok(ups_mpi_slice_of(&where, mine.count, WORLD));
    assert_true(where.first == mine.first && where.total == TOTAL);
    assert_in_range(where.even_count, TOTAL / ranks, TOTAL / ranks + 1);

    const ups_plan plan = ACROSS(sort, &(ups_sort_desc){UPS_F32, .index_type = UPS_U32});
    const ups_sort_args args = {.in = filled(&(float){1}, 4, mine.count),
                                .count = mine.count,
                                .values_out = on_device(NULL, where.even_count * 4)};
    bytes_sent();
    assert_ok(ups_mpi_sort_with(plan, &args, where.even_count, WORLD));
    assert_true(bytes_sent() <= mine.count * 8);
    const uint32_t *indices = fetch(args.values_out);
    for (size_t i = 0; i < where.even_count; i++)
        assert_int_equal(indices[i], where.even_first + i);
}

TEST(topk_equals_the_plain_one)
{
    const ups_topk_desc descs[] = {{UPS_F32, UPS_I32},
                                   {UPS_I16, .smallest = true},
                                   {UPS_F32, UPS_U64, .smallest = true, .only_kth = true}};
    const size_t cases[][2] = {{1, 1}, {5, 3}, {9001, 10}, {9001, 3000}, {9001, 9001}, {7, 0}};
    set_setting("UPSWEEP_MPI_BUFFER", "20000");
    for (const ups_topk_desc *desc = descs; desc < descs + FEWER(1, COUNT_OF(descs)); desc++) {
        const ups_plan plain = PLAIN(topk, desc);
        const ups_plan across = ACROSS(topk, desc);
        const size_t key = ups_type_size(desc->type);
        const size_t index = ups_type_size(desc->index_type);
        for (size_t i = 0; i < 2 * (COUNT_OF(cases) - desc->only_kth); i += FEWER(3, 1)) {
            const size_t total = cases[i / 2][0];
            const size_t k = cases[i / 2][1];
            const size_t results = desc->only_kth ? 1 : k;
            const char *keys = keys_of(desc->type, i % 2 ? FEW : ANY_BITS, total);
            const slice mine = slice_of((split)random_below(SPLITS), total);
            void *out[] = {on_device(NULL, results * key), on_device(NULL, results * key)};
            void *indices[] = {index ? on_device(NULL, results * index) : NULL,
                               index ? on_device(NULL, results * index) : NULL};
            assert_ok(
                ups_topk(plain, out[0], indices[0], on_device(keys, total * key), total, k, NULL));
            assert_ok(ups_mpi_topk(across, out[1], indices[1], slice_on_device(mine, keys, key),
                                   mine.count, k, NULL, WORLD));
            assert_part(out[1], out[0], 0, results * key);
            if (index)
                assert_part(indices[1], indices[0], 0, results * index);
        }
    }
}

/* The first rank has all the keys and the last gets all, so that one message is past 2^31 items. */
TEST(large_messages_and_indices_pass_2_to_the_31)
{
    const size_t total = ((size_t)1 << 31) + 768;
    const size_t count = rank == 0 ? total : 0;
    const size_t out_count = rank == ranks - 1 ? total : 0;
    void *keys;
    assert_ok(ups_alloc(device, &keys, count || out_count ? total : 0));
    const ups_plan iota = map_plan((ups_map_desc){UPS_U8, UPS_IOTA});
    assert_ok(ups_map(iota, keys, (const void *[]){&(int64_t){0}, &(int64_t){1}}, count, NULL));
    assert_ok(ups_mpi_sort(ACROSS(sort, &(ups_sort_desc){UPS_U8}), keys, out_count, keys, count,
                           NULL, WORLD));

    uint64_t sum;
    int64_t first_highest;
    const ups_reduce_desc argmax = {UPS_U8, .op = UPS_ARGMAX};
    assert_ok(ups_mpi_reduce(ACROSS(reduce, &(ups_reduce_desc){UPS_U8, UPS_U64}), &sum, keys,
                             out_count, NULL, WORLD));
    assert_ok(
        ups_mpi_reduce(ACROSS(reduce, &argmax), &first_highest, keys, out_count, NULL, WORLD));
    assert_int_equal(sum, total / 2 * 255);
    assert_int_equal(first_highest, total / 256 * 255);
    assert_refused(
        ups_mpi_reduce(ACROSS(reduce, &(ups_reduce_desc){UPS_U8, UPS_I32, .op = UPS_ARGMAX}), &sum,
                       keys, rank == 0 || out_count ? total / 2 : 0, NULL, WORLD),
        ranks > 1 ? UPS_ERROR_ARGUMENT : UPS_OK, "");
    ups_free(device, keys);
}
