#include "generations.h"

static void make_plans(void)
{
    static const ups_code structs = {
        "static const float constants[] = {INFINITY, NAN, HUGE_VAL};"
        "typedef struct { char c[7]; } odd; typedef struct { double v[32]; } wide;"
        "wide widen(odd x, float by) { if (by) { by += offsetof(wide, v); } return (wide){.v = "
        "{x.c[0] * by}}; }",
        "a.v[0] < b.v[0] ? a : b",
        "widen(x, *params)",
        .type = {"odd", 7, 1},
        .out_type = {"wide", 256, 8},
        .params = UPS_STRUCT_OF(float),
    };
    static const ups_scan_desc scans[] = {
        {UPS_U8, UPS_U64, .exclusive = true},
        {UPS_F32, .op = UPS_MIN, .components = 3, .reverse = true},
        {UPS_BF16, UPS_F16, .op = UPS_PRODUCT},
        {UPS_STRUCT, UPS_STRUCT, .code = &structs},
    };
    static const ups_reduce_desc reductions[] = {
        {UPS_F64, .op = UPS_MINMAX, .components = 3},
        {UPS_F16, UPS_BF16, .op = UPS_MEAN},
        {UPS_F32, .op = UPS_ARGMAX},
        {UPS_I8, UPS_I32, .op = UPS_DOT},
        {UPS_U16, .op = UPS_XOR},
        {UPS_STRUCT, UPS_STRUCT, .code = &structs},
    };
    for (size_t i = 0; i < COUNT_OF(scans); i++)
        scan_plan(scans[i]);
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        reduce_plan(reductions[i]);
    map_plan((ups_map_desc){UPS_BF16, .expression = "a * x + y + i",
                            .operands = {{"a", UPS_F16, true}, {"x", UPS_F16}, {"y", UPS_U8}}});
    map_plan((ups_map_desc){UPS_STRUCT, .expression = "widen(x, 2)", .source = structs.source,
                            .operands = {{"x", UPS_STRUCT, .layout = structs.type}},
                            .out_layout = structs.out_type});
    map_plan((ups_map_desc){UPS_F32, UPS_FILL});
    map_plan((ups_map_desc){UPS_I16, UPS_IOTA});
}

TEST(scans_reductions_and_maps_compile)
{
    for_every_generation(make_plans);
}

TEST(a_chip_newer_than_nvrtc_gets_ptx)
{
    for_chip(990, make_plans);
}
