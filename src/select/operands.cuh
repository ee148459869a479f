/* Stands in for a user's source where there is no predicate. */
#ifndef UPS_SELECT_OPERANDS_CUH
#define UPS_SELECT_OPERANDS_CUH

/* An item that waits in shared memory, as its values' bits. */
typedef struct ups_staged {
    UPS_VALUE_T values[UPS_STAGED_VALUES];
} ups_staged;

/* How many runs start among some items, and the index of the last to start; 0 if none does. */
typedef struct ups_heads {
    uint64_t count, last;
} ups_heads;

UPS_INLINE ups_heads ups_join_heads(ups_heads a, ups_heads b)
{
    const ups_heads both = {a.count + b.count, b.count > 0 ? b.last : a.last};
    return both;
}

#endif
