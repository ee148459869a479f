/* What a run can find wrong with its data. Kernels record these; runtime/plan.c words them. */
#ifndef UPS_GENERIC_FAULT_H
#define UPS_GENERIC_FAULT_H

typedef enum ups_fault {
    UPS_FAULT_NONE,
    UPS_FAULT_COUNT,    /* A count in memory is above its bound. */
    UPS_FAULT_EMPTY,    /* There are no items, and no value to give for none. */
    UPS_FAULT_OFFSETS,  /* Offsets fall, or lie outside the items. */
    UPS_FAULT_INDEX,    /* An index is out of range. */
    UPS_FAULT_LENGTHS,  /* Runs have a negative length, or overfill their output. */
    UPS_FAULT_ROOM,     /* There are more segments than room for their results. */
    UPS_FAULT_FEW,      /* A count in memory is below the k that is wanted of it. */
    UPS_FAULT_BUCKET,   /* A bucket number is out of range. */
    UPS_FAULT_LISTS,    /* There are more neighbours than room for their lists. */
    UPS_FAULT_SINGULAR, /* A tridiagonal system is singular. It has the system as its detail. */
    UPS_FAULT_FULL,     /* A hash table that cannot grow has no room for the keys. */
    UPS_FAULT_LINKS,    /* Links do not make one list of all nodes. */
    UPS_FAULT_BWT,      /* Bytes and an index are the transform of nothing. */
    UPS_FAULT_FRAME,    /* Compressed data does not start with a sound header. */
    UPS_FAULT_VERSION,  /* It is of a later version. */
    UPS_FAULT_CUT,      /* Its lengths are not those of its header. */
    UPS_FAULT_DAMAGE,   /* It fails a checksum, or cannot be decoded. */
} ups_fault;

/* A fault record may hold a detail from this bit up. */
#define UPS_FAULT_DETAIL_BIT 8

#endif
