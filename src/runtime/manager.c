/*
 * The plan manager: the live plans, sorted by handle. The table appears with the first plan and is
 * freed with the last. Handles count up from a random start, so a stale one never comes back, and
 * one from another process or another copy of the library is all but certain to be unknown.
 */
#include "runtime/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    ups_plan handle;
    ups_plan_base *plan;
    bool is_listed;
} entry;

/* Guarded by the library lock. */
static entry *table;
static size_t live, allocated;
static ups_plan last_handle;

/* The plans that this thread has created and not yet published. */
static _Thread_local int unfinished;

static int compare(const void *handle, const void *candidate)
{
    const ups_plan a = *(const ups_plan *)handle;
    const ups_plan b = ((const entry *)candidate)->handle;
    return (a > b) - (a < b);
}

static entry *find(ups_plan handle)
{
    return table ? bsearch(&handle, table, live, sizeof *table, compare) : NULL;
}

static ups_status add(ups_plan *handle, ups_plan_base *plan)
{
    if (live == allocated) {
        const size_t more = allocated ? 2 * allocated : 16;
        entry *grown = realloc(table, more * sizeof *table);
        if (!grown)
            return ups_fail_memory();
        table = grown;
        allocated = more;
    }
    if (last_handle == 0)
        last_handle = ups_entropy() >> 2 | (ups_plan)1 << 32; /* Above any 32-bit marker. */
    *handle = ++last_handle;
    table[live++] = (entry){*handle, plan, unfinished == 0};
    return UPS_OK;
}

static ups_plan_base *take_out(entry *found)
{
    ups_plan_base *plan = found->plan;
    live--;
    memmove(found, found + 1, (size_t)(table + live - found) * sizeof *table);
    if (live == 0) {
        free(table);
        table = NULL;
        allocated = 0;
    }
    return plan;
}

static ups_status fail_unknown(ups_plan handle)
{
    return ups_fail(UPS_ERROR_HANDLE,
                    "%#" PRIx64 " is not a live plan: it was destroyed, or never made", handle);
}

ups_status ups_plan_create(ups_plan_base **plan, const ups_plan_class *class, ups_device *device)
{
    *plan = calloc(1, class->size);
    if (!*plan)
        return ups_fail_memory();
    (*plan)->class = class;
    (*plan)->users = 1;
    (*plan)->device = ups_device_retain(device);
    unfinished++;
    return UPS_OK;
}

ups_status ups_plan_publish(ups_plan *handle, ups_plan_base *plan, ups_status built)
{
    ups_status status = built;
    unfinished--;
    if (status == UPS_OK) {
        ups_lock_library();
        status = add(handle, plan);
        ups_unlock_library();
    }
    if (status != UPS_OK)
        ups_plan_release(plan);
    return status;
}

ups_status ups_plan_acquire(ups_plan_base **plan, ups_plan handle, const char *kind)
{
    ups_lock_library();
    const entry *found = find(handle);
    *plan = found ? found->plan : NULL;
    if (*plan)
        atomic_fetch_add(&(*plan)->users, 1);
    ups_unlock_library();
    if (!*plan)
        return fail_unknown(handle);

    const char *its_kind = (*plan)->class->kind;
    if (!kind || strcmp(its_kind, kind) == 0)
        return UPS_OK;
    /* First, since an extension's kind may end with its plan. */
    ups_set_message("a %s plan was given where a %s plan is needed", its_kind, kind);
    ups_plan_release(*plan);
    return UPS_ERROR_HANDLE;
}

ups_status ups_plan_destroy(ups_plan plan)
{
    if (plan == 0)
        return UPS_OK;
    ups_lock_library();
    entry *found = find(plan);
    ups_plan_base *removed = found ? take_out(found) : NULL;
    ups_unlock_library();
    if (!removed)
        return fail_unknown(plan);
    ups_plan_release(removed);
    return UPS_OK;
}

ups_status ups_live_plans(ups_plan *plans, size_t room, size_t *count)
{
    UPS_REQUIRE(count);
    if (room > 0)
        UPS_REQUIRE(plans);
    ups_lock_library();
    *count = 0;
    for (size_t i = 0; i < live; i++)
        if (table[i].is_listed && ++*count <= room)
            plans[*count - 1] = table[i].handle;
    ups_unlock_library();
    return UPS_OK;
}
