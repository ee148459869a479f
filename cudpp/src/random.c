/* CUDPP's random words: whole groups of them, and then what is left of the last group. */
#include "plan.h"
#include "steps.h"

ups_status cudpp_plan_random(cudpp_object *plan)
{
    TRY(cudpp_ready_step(plan, &cudpp_random_groups));
    return cudpp_ready_step(plan, &cudpp_random_words);
}

CUDPPResult cudppRandSeed(CUDPPHandle plan, unsigned int seed)
{
    USE_PLAN(random, plan, CUDPP_RAND_MD5);
    random->seed = seed;
    return CUDPP_SUCCESS;
}

CUDPPResult cudppRand(CUDPPHandle plan, void *d_out, size_t n)
{
    USE_PLAN(random, plan, CUDPP_RAND_MD5);
    if (n == 0)
        return CUDPP_SUCCESS;
    CHECK(NEED(d_out, n));
    const size_t whole = n / CUDPP_GROUP_WORDS;
    const size_t rest = n % CUDPP_GROUP_WORDS;
    const size_t groups = whole + (rest > 0);
    cudpp_drawing by = {random->seed, groups < CUDPP_BLOCK ? (uint32_t)groups : CUDPP_BLOCK, 0};
    CHECK(cudpp_run_step(random, &cudpp_random_groups, d_out, d_out, &by, whole));

    void *last = (char *)d_out + whole * sizeof(cudpp_group);
    by.first_group = whole;
    return cudpp_result_of(cudpp_run_step(random, &cudpp_random_words, last, last, &by, rest));
}
