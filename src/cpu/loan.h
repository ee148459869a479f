/* Scratch for one CPU run: the caller's workspace or allocator, the stack, the plan, or the heap.
 */
#ifndef UPS_CPU_LOAN_H
#define UPS_CPU_LOAN_H

#include "runtime/plan.h"
#include "runtime/status.h"
#include "runtime/system.h"

#include <stdlib.h>

typedef struct ups_loan {
    char *memory;
    void *owed;
    ups_host_scratch *kept;
    const ups_allocator *lender;
    ups_stream stream;
    _Alignas(16) char small[24 << 10];
} ups_loan;

/* Declares a loan that is repaid on every way out of the function. */
#define UPS_LOAN(name)                                                                             \
    UPS_UNTIL_RETURN(ups_repay) ups_loan name;                                                     \
    (name).kept = NULL;                                                                            \
    (name).owed = NULL

static inline void ups_repay(ups_loan *loan)
{
    if (loan->kept)
        loan->kept->is_lent = false;
    else if (loan->owed && loan->lender)
        loan->lender->release(loan->lender->context, loan->owed, loan->stream);
    else if (loan->owed)
        free(loan->owed);
}

static inline ups_status ups_check_room(const ups_workspace *given, size_t bytes)
{
    if (given->memory && given->bytes < bytes)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the workspace has %zu bytes and this run needs %zu; see "
                        "ups_plan_workspace_size",
                        given->bytes, bytes);
    return UPS_OK;
}

static inline ups_status ups_borrow(ups_loan *loan, const ups_workspace *given, size_t bytes,
                                    ups_stream stream)
{
    loan->memory = given->memory ? given->memory : loan->small;
    if (given->memory || bytes <= sizeof loan->small)
        return ups_check_room(given, bytes);
    const ups_allocator *lender = loan->lender = given->allocator;
    loan->stream = stream;
    loan->memory = loan->owed =
        lender ? lender->allocate(lender->context, bytes, stream) : ups_host_alloc(bytes);
    if (!loan->memory)
        return ups_fail(UPS_ERROR_MEMORY, "out of host memory for %zu bytes of scratch", bytes);
    return UPS_OK;
}

/*
 * The same, but the plan keeps what it allocates, since fresh pages can add half to a run's time.
 * While one run has that, others use the heap.
 */
static inline ups_status ups_borrow_kept(ups_loan *loan, ups_plan_base *plan,
                                         const ups_workspace *given, size_t bytes,
                                         ups_stream stream)
{
    ups_host_scratch *kept = &plan->host_scratch;
    if (given->memory || given->allocator || bytes <= sizeof loan->small ||
        atomic_exchange(&kept->is_lent, true))
        return ups_borrow(loan, given, bytes, stream);
    loan->kept = kept;
    if (bytes > kept->bytes) {
        free(kept->memory);
        plan->scratch_bytes -= kept->bytes;
        kept->memory = NULL;
        kept->bytes = 0;
        UPS_TRY(ups_borrow(loan, given, bytes, stream));
        kept->memory = loan->memory;
        plan->scratch_bytes += kept->bytes = bytes;
    }
    loan->memory = kept->memory;
    return UPS_OK;
}

#endif
