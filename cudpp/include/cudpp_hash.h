/* The hash tables of CUDPP 2.3, on Upsweep. Keys and values are unsigned ints. */
#ifndef UPSWEEP_CUDPP_HASH_H
#define UPSWEEP_CUDPP_HASH_H

#include "cudpp.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What a retrieval writes for each key. */
typedef enum CUDPPHashTableType {
    CUDPP_BASIC_HASH_TABLE,      /**< Its value, or its first one if the key was repeated. */
    CUDPP_COMPACTING_HASH_TABLE, /**< Its id: distinct keys are numbered from 0. */
    /** Two words: where its values start in the table's array, and their number. Absent: 0, 0. */
    CUDPP_MULTIVALUE_HASH_TABLE,
    CUDPP_INVALID_HASH_TABLE
} CUDPPHashTableType;

typedef struct CUDPPHashTableConfig {
    CUDPPHashTableType type;
    unsigned int kInputSize; /**< The most keys in an insertion. */
    float space_usage;       /**< Slots for each key, as a hint. */
} CUDPPHashTableConfig;

/** 0xFFFFFFFF: the value or id of an absent key. As a key it is reserved, and always absent. */
CUDPP_DLL extern const unsigned int CUDPP_HASH_KEY_NOT_FOUND;

/** Makes an empty table. On failure `*table` is CUDPP_INVALID_HANDLE. */
CUDPP_DLL CUDPPResult cudppHashTable(CUDPPHandle lib, CUDPPHandle *table,
                                     const CUDPPHashTableConfig *config);

/** `lib` is ignored. */
CUDPP_DLL CUDPPResult cudppDestroyHashTable(CUDPPHandle lib, CUDPPHandle table);

/** Replaces all that the table held. A compacting table ignores `d_vals`. */
CUDPP_DLL CUDPPResult cudppHashInsert(CUDPPHandle table, const void *d_keys, const void *d_vals,
                                      size_t n);

/** Looks up any number of keys. For a multivalue table `d_vals` is aligned to 8 bytes. */
CUDPP_DLL CUDPPResult cudppHashRetrieve(CUDPPHandle table, const void *d_keys, void *d_vals,
                                        size_t n);

CUDPP_DLL CUDPPResult cudppMultivalueHashGetValuesSize(CUDPPHandle table, unsigned int *size);

/**
 * Sets a host variable to the table's array of values, which is on the device. They are in the
 * order of their keys, and then of the input. The array is valid until the next insertion.
 */
CUDPP_DLL CUDPPResult cudppMultivalueHashGetAllValues(CUDPPHandle table, unsigned int **d_vals);

#ifdef __cplusplus
}
#endif

#endif
