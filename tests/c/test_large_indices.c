/* Gathers, scatters and searches past 2^32 items. These skip on a device with too little memory. */
#include "support.h"

#define EDGE  ((size_t)1 << 32)
#define COUNT (EDGE + 5)

static void skip_without(size_t bytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > bytes + bytes / 4);
}

/* An array whose item `i` is that C text. */
static void *new_array(ups_type type, const char *expression)
{
    void *memory;
    assert_ok(ups_alloc(device, &memory, COUNT * ups_type_size(type)));
    assert_ok(ups_map(map_plan((ups_map_desc){type, .expression = expression}), memory, NULL, COUNT,
                      NULL));
    return memory;
}

static void assert_none(const uint8_t *array, size_t count, const char *is_wrong)
{
    const ups_reduce_desc desc = {UPS_U8, UPS_U64, .code = &(ups_code){.transform = is_wrong}};
    uint64_t wrong;
    assert_ok(ups_reduce(reduce_plan(desc), &wrong, array, count, NULL));
    assert_int_equal(wrong, 0);
}

TEST(large_arrays_are_indexed_and_searched_past_32_bits)
{
    skip_without(COUNT);
    uint8_t *array = new_array(UPS_U8, "i < 4294967296 ? i >> 25 : 128 + (i & 7)");
    ups_plan plan;
    void *bounds = on_device(NULL, 4 * sizeof(uint64_t));
    assert_ok(ups_plan_search(&plan, device, &(ups_search_desc){UPS_U8}));
    assert_ok(ups_search(hold_plan(plan), bounds, array, COUNT, ARRAY(uint8_t, 64, 128, 131, 255),
                         4, NULL));
    assert_holds(bounds, uint64_t, EDGE / 2, EDGE, EDGE + 3, COUNT);

    void *out = on_device(NULL, 3);
    assert_ok(ups_plan_scatter(&plan, device, &(ups_scatter_desc){1, UPS_U64}));
    assert_ok(ups_scatter(hold_plan(plan), array, COUNT, ARRAY(uint8_t, 1, 2, 3),
                          ARRAY(uint64_t, EDGE + 1, 1, EDGE + 1), 3, NULL));
    assert_ok(ups_plan_gather(&plan, device, &(ups_gather_desc){1, UPS_U64}));
    assert_ok(ups_gather(hold_plan(plan), out, array, COUNT, ARRAY(uint64_t, EDGE + 1, 1, EDGE + 4),
                         3, NULL));
    assert_holds(out, uint8_t, 3, 2, 132);

    /* Read as unsigned, this index would be in range. */
    assert_ok(ups_plan_gather(&plan, device, &(ups_gather_desc){1, UPS_I32}));
    const ups_status status =
        ups_gather(hold_plan(plan), out, array, COUNT, ARRAY(int32_t, INT32_MIN), 1, NULL);
    assert_refused(status != UPS_OK ? status : ups_plan_check(plan, NULL), UPS_ERROR_DATA, "index");
    assert_ok(ups_free(device, array));
}

TEST(large_counts_of_indices_and_values_pass_32_bits)
{
    enum { PLACES = 1000003 };
    skip_without(8 * COUNT);
    uint32_t *indices = new_array(UPS_U32, "i % 1000003");
    uint8_t *items = new_array(UPS_U8, "i / 1000003 + i % 1000003");
    uint8_t *places = on_device(NULL, PLACES);
    ups_plan plan;
    assert_ok(ups_plan_scatter(&plan, device, &(ups_scatter_desc){1, UPS_U32}));
    size_t bytes;
    void *scratch;
    assert_ok(ups_plan_workspace_size(hold_plan(plan), COUNT, &bytes));
    assert_ok(ups_alloc(device, &scratch, bytes));
    assert_ok(ups_scatter_with(plan, &(ups_scatter_args){places, PLACES, items, indices, COUNT,
                                                         .workspace = {scratch, bytes}}));
    assert_none(places, PLACES, "x != (uint8_t)((4294967300 - i) / 1000003 + i)");

    assert_ok(ups_plan_gather(&plan, device, &(ups_gather_desc){1, UPS_U32}));
    assert_ok(ups_gather(hold_plan(plan), items, places, PLACES, indices, COUNT, NULL));
    assert_none(items, COUNT, "x != (uint8_t)((4294967300 - i % 1000003) / 1000003 + i % 1000003)");

    uint8_t last;
    uint32_t bound;
    assert_ok(ups_plan_search(&plan, device, &(ups_search_desc){UPS_U8, UPS_U32}));
    assert_ok(ups_search(hold_plan(plan), indices, ARRAY(uint8_t, 0, 128), 2, items, COUNT, NULL));
    assert_ok(ups_download(device, &last, items + COUNT - 1, sizeof last, NULL));
    assert_ok(ups_download(device, &bound, indices + COUNT - 1, sizeof bound, NULL));
    assert_int_equal(bound, (last > 0) + (last > 128));
    assert_ok(ups_free(device, scratch));
    assert_ok(ups_free(device, items));
    assert_ok(ups_free(device, indices));
}
