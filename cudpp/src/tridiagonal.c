/* Tridiagonal systems. Their plan has no size, so its scratch grows with the calls. */
#include "plan.h"

ups_status cudpp_plan_tridiagonal(cudpp_object *plan)
{
    if (plan->type != UPS_F32 && plan->type != UPS_F64)
        return cudpp_refuse("CUDPP_TRIDIAGONAL takes CUDPP_FLOAT or CUDPP_DOUBLE");
    const ups_tridiagonal_desc desc = {.type = plan->type, .capacity = 1};
    return ups_plan_tridiagonal(&plan->main, plan->device, &desc);
}

CUDPPResult cudppTridiagonal(CUDPPHandle plan, void *d_a, void *d_b, void *d_c, void *d_d,
                             void *d_x, int systemSize, int numSystems)
{
    USE_PLAN(solver, plan, CUDPP_TRIDIAGONAL);
    if (systemSize < 0 || numSystems < 0)
        CHECK(cudpp_refuse("there cannot be %d systems of size %d", numSystems, systemSize));
    const size_t count = (size_t)systemSize * (size_t)numSystems;
    if (count == 0)
        return CUDPP_SUCCESS;

    /* With flags to write, which nobody reads, a singular system is no fault. */
    enum { FLAGS, RHS, PIECES };
    cudpp_piece pieces[PIECES] = {
        [FLAGS] = {(size_t)numSystems, sizeof(uint8_t), NULL},
        [RHS] = {d_x == d_d ? count : 0, ups_type_size(solver->type), NULL},
    };
    CHECK(cudpp_place(solver, pieces, PIECES));
    ups_tridiagonal_args args = {
        .x = d_x,
        .lower = d_a,
        .diagonal = d_b,
        .upper = d_c,
        .rhs = d_d,
        .size = (size_t)systemSize,
        .systems = (size_t)numSystems,
        .stream = solver->stream,
        .singular = pieces[FLAGS].start,
    };
    CHECK(cudpp_keep_apart(solver, &args.rhs, d_x, pieces[RHS]));
    return cudpp_result_of(ups_tridiagonal_with(solver->main, &args));
}
