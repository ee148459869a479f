/* The steps that undo the Burrows-Wheeler transform. A suffix's rank is its node in a list. */
#ifndef UPS_GENERIC_LINK_STEPS_H
#define UPS_GENERIC_LINK_STEPS_H

#include "generic/fault.h"
#include "generic/group_steps.h"

#define UPS_NO_NODE UINT32_MAX

UPS_INLINE uint32_t ups_given_index(const ups_link_step *step)
{
    return step->index_at ? *step->index_at : step->index;
}

/*
 * The last byte comes before the empty suffix, which is the smallest. With that byte moved to the
 * front, a stable sort takes each byte to the rank of the suffix that starts with it.
 */
UPS_INLINE void ups_unrotate(const ups_link_step *step, size_t row)
{
    const uint32_t index = ups_given_index(step) < step->count ? ups_given_index(step) : 0;
    UPS_EACH (lane, ups_in_unit(step->count, row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        step->column[at] = step->in[at == 0 ? index : at - (at <= index)];
    }
}

UPS_INLINE uint32_t ups_node_after(const ups_link_step *step, size_t node, uint32_t first)
{
    return step->sources[node] - (step->sources[node] <= first);
}

/* Nothing links to the first node, and only that to the second, so the others close ranks. */
UPS_INLINE void ups_link_rows(const ups_link_step *step, size_t row)
{
    const uint32_t first = ups_given_index(step);
    const uint32_t second = first < step->count ? ups_node_after(step, first, first) : UPS_NO_NODE;
    const bool is_sound = first < step->count && (second != UPS_NO_NODE || step->count == 1);
    if (row == 0 && UPS_LEADS && !is_sound)
        ups_report(step->fault, UPS_FAULT_BWT);
    UPS_EACH (lane, ups_in_unit(step->count, row, UPS_ROW)) {
        const size_t node = row * UPS_ROW + lane;
        const size_t place = node - (node > first) - (node > second);
        const uint32_t next = ups_node_after(step, node, first);
        if (node == first || node == second) {
            step->out[node == second] = step->sorted[node];
        } else {
            step->links[place] =
                next == UPS_NO_NODE ? next : next - (next > first) - (next > second);
            step->column[place] = step->sorted[node];
        }
    }
}

/* One unit. The caller has given no links, and could not make sense of the list's report. */
UPS_INLINE void ups_explain_links(const ups_link_step *step, size_t unit)
{
    if (unit == 0 && UPS_LEADS && *(volatile uint64_t *)step->fault == UPS_FAULT_LINKS)
        ups_report(step->fault, UPS_FAULT_BWT);
}

#endif
