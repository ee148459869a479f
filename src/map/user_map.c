/* The CPU's loop over a user's expression. It is compiled when a plan is made. */
#include "generic/map.h"

#include "cpu/loops.h"

#define UPS_FIND(k, ...) const ups_stored_##k *ups_array_##k = ups_operands[k];
#define UPS_READ(k, ...)                                                                           \
    const ups_stored_##k ups_scalar_##k = *(const ups_stored_##k *)ups_operands[k];
#define UPS_ITEM(k, ...) ups_operand_##k(ups_array_##k[ups_first + ups_at]),

ups_map_loop ups_user_map_loop;

void ups_user_map_loop(void *ups_out, const void *const *ups_operands, size_t ups_first,
                       size_t ups_count)
{
    UPS_OPERANDS(UPS_FIND, UPS_READ)
    UPS_INDEPENDENT
    for (size_t ups_at = 0; ups_at < ups_count; ups_at++)
        ((ups_out_value *)ups_out)[ups_at] = UPS_MAPPED(UPS_ITEM, ups_first + ups_at);
}
