#include "fixture.h"

#include <limits.h>

void check_result(int got, int wanted, const char *file, int line)
{
    if (got == wanted)
        return;
    print_error("wanted result %d, got %d \"%s\"\n", wanted, got, got ? ups_last_error() : "");
    _fail(file, line);
}

unsigned *counted_words(size_t count)
{
    unsigned *words = on_host(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = (unsigned)i;
    return often_shifted(sizeof *words, words, count * sizeof *words);
}

void assert_gathered(const void *array, const void *items, size_t size, const size_t *order,
                     size_t count)
{
    const char *got = fetch(array);
    for (size_t i = 0; i < count; i++)
        if (memcmp(got + i * size, (const char *)items + order[i] * size, size) != 0)
            fail_msg("item %zu of %zu is not input %zu", i, count, order[i]);
}

void assert_order(const unsigned *array, const size_t *order, size_t count)
{
    assert_gathered(array, fetch(counted_words(count)), sizeof *array, order, count);
}

ups_type type_of(CUDPPDatatype datatype)
{
    static const ups_type types[] = {UPS_I8,  UPS_U8,  UPS_I16, UPS_U16, UPS_I32,
                                     UPS_U32, UPS_F32, UPS_F64, UPS_I64, UPS_U64};
    return datatype == CUDPP_CHAR && CHAR_MIN == 0 ? UPS_U8 : types[datatype];
}

CUDPPHandle new_instance(void)
{
    CUDPPHandle lib;
    set_setting("UPSWEEP_DEVICE", device_name);
    assert_success(cudppCreate(&lib));
    return hold_plan(lib);
}

CUDPPHandle plan_in(CUDPPHandle lib, CUDPPConfiguration config, size_t n, size_t rows, size_t pitch)
{
    CUDPPHandle plan;
    assert_success(cudppPlan(lib, &plan, config, n, rows, pitch));
    return hold_plan(plan);
}

CUDPPHandle new_plan(CUDPPAlgorithm algorithm, unsigned datatype, unsigned options, size_t n)
{
    const CUDPPConfiguration config = {algorithm, (CUDPPOperator)UNSET, (CUDPPDatatype)datatype,
                                       options, (CUDPPBucketMapper)UNSET};
    return plan_in(new_instance(), config, n, 1, 0);
}

CUDPPHandle new_table(CUDPPHashTableType type, unsigned keys, float space_usage)
{
    CUDPPHandle table;
    assert_success(
        cudppHashTable(new_instance(), &table, &(CUDPPHashTableConfig){type, keys, space_usage}));
    return hold_plan(table);
}
