/* What libraries built on this one use: their own handles, and scans of a part of an array. */
#include "support.h"

static void count_destruction(void *state)
{
    ++*(int *)state;
}

static ups_status refuse_with(void *state, void *context, size_t *scratch_bytes)
{
    *scratch_bytes = 7 + *(int *)state;
    return ups_set_error(UPS_ERROR_DATA, context);
}

TEST(an_extension_is_a_plan_like_any_other)
{
    int destroyed = 0;
    ups_plan plan;
    ups_extension_desc desc = {NULL, &destroyed, count_destruction, "a test's"};
    assert_refused(ups_plan_extension(&plan, device, &desc), UPS_ERROR_ARGUMENT, "`kind`");
    desc.kind = "mine";
    assert_ok(ups_plan_extension(&plan, device, &desc));
    assert_refused(ups_extension(plan, "mine", refuse_with, "100%s"), UPS_ERROR_DATA, "100%s");
    assert_int_equal(describe(plan).scratch_bytes, 7);
    assert_string_equal(describe(plan).summary, "a test's");
    assert_refused(ups_extension(plan, "yours", refuse_with, ""), UPS_ERROR_HANDLE, "mine");
    assert_refused(ups_extension(scan_plan((ups_scan_desc){UPS_U32}), "scan", refuse_with, ""),
                   UPS_ERROR_HANDLE, "not an extension");
    assert_ok(ups_plan_destroy(plan));
    assert_int_equal(destroyed, 1);
    assert_refused(ups_extension(plan, "mine", refuse_with, ""), UPS_ERROR_HANDLE, "not a live");
}

TEST(an_extension_lasts_while_it_is_held)
{
    int destroyed = 0;
    ups_plan plan;
    void *held;
    void *hold;
    const ups_extension_desc desc = {"mine", &destroyed, count_destruction};
    assert_ok(ups_plan_extension(&plan, device, &desc));
    assert_refused(ups_extension_hold(scan_plan((ups_scan_desc){UPS_U32}), "scan", &held, &hold),
                   UPS_ERROR_HANDLE, "not an extension");
    assert_ok(ups_extension_release(hold));
    assert_ok(ups_extension_hold(plan, "mine", &held, &hold));
    assert_ptr_equal(held, &destroyed);
    assert_ok(ups_plan_destroy(plan));
    assert_int_equal(destroyed, 0);
    assert_ok(ups_extension_release(hold));
    assert_int_equal(destroyed, 1);
}

TEST(memory_is_located)
{
    int is_there;
    assert_ok(ups_locate(device, on_device(NULL, 4), &is_there));
    assert_true(is_there);
    assert_ok(ups_locate(device, on_host(4), &is_there));
    assert_int_equal(is_there, !on_gpu());
}

TEST(a_scan_continues_from_a_carry_and_an_index)
{
    const ups_code code = {.transform = "i == 5000000001 ? -x : x"};
    const ups_plan plan = scan_plan((ups_scan_desc){UPS_F32, .code = &code});
    ups_scan_args args = {on_device(NULL, 8), ARRAY(float, 2, 0x1p24F), 2,
                          .first_index = 5000000000, .carry = ARRAY(double, 0x1p24 + 1)};
    assert_ok(ups_scan_with(plan, &args));
    assert_holds(args.out, float, 0x1p24F + 4, 3);
    args.initial = args.in;
    assert_refused(ups_scan_with(plan, &args), UPS_ERROR_ARGUMENT, "`carry`");
}
