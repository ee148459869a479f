/* Plans that select and that work on runs, held until the test ends. */
#ifndef TESTS_SELECT_PLANS_H
#define TESTS_SELECT_PLANS_H

#include "support.h"

DEFINE_PLAN_MAKER(select_plan, ups_select_desc, ups_plan_select)
DEFINE_PLAN_MAKER(partition_plan, ups_select_desc, ups_plan_partition)
DEFINE_PLAN_MAKER(unique_plan, ups_runs_desc, ups_plan_unique)
DEFINE_PLAN_MAKER(encode_plan, ups_runs_desc, ups_plan_run_length_encode)
DEFINE_PLAN_MAKER(decode_plan, ups_runs_desc, ups_plan_run_length_decode)

#endif
