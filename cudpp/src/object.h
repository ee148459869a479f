/* What stands behind a handle, and the frame around every call. Both libraries have a copy. */
#ifndef CUDPP_OBJECT_H
#define CUDPP_OBJECT_H

#define CUDPP_DLL __attribute__((visibility("default")))

#include <cudpp.h>
#include <upsweep.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The kinds of extension. A sparse matrix is a plan. */
#define CUDPP_INSTANCE "CUDPP instance"
#define CUDPP_PLAN     "CUDPP plan"
#define CUDPP_TABLE    "CUDPP hash table"

/* A string plan has the most: a sort for each terminator, and the aligned one. */
enum { CUDPP_MOST_PARTS = 256 + 1 };

typedef struct cudpp_object {
    ups_device *device;
    bool on_gpu;
    ups_stream stream;

    CUDPPConfiguration config;
    ups_type type;             /* UPS_DEFAULT if the datatype is invalid. */
    size_t count, rows, pitch; /* As the plan was given them. */
    unsigned seed;
    ups_hash_kind table_kind;

    ups_plan main; /* The native plan, where one serves every call. */
    /* The others. One that depends on a call's arguments is made by the first such call. */
    struct {
        uintptr_t key;
        ups_plan plan;
    } parts[CUDPP_MOST_PARTS];
    size_t part_count;
    char *scratch;
    size_t scratch_bytes;
} cudpp_object;

CUDPPResult cudpp_result_of(ups_status status);

ups_status cudpp_fail(ups_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

#define cudpp_refuse(...) (cudpp_fail(UPS_ERROR_ARGUMENT, __VA_ARGS__), UPS_ERROR_ARGUMENT)

/* Hands a failure upward: as it is, or from a public function as a CUDPPResult. */
#define TRY_AS(translate, call)                                                                    \
    do {                                                                                           \
        const ups_status tried = (call);                                                           \
        if (tried != UPS_OK)                                                                       \
            return translate(tried);                                                               \
    } while (0)
#define TRY(call)   TRY_AS(, call)
#define CHECK(call) TRY_AS(cudpp_result_of, call)

/* Refuses a null pointer that should have `count` items. */
#define NEED(pointer, count)                                                                       \
    ((pointer) || (count) == 0 ? UPS_OK : cudpp_refuse("`" #pointer "` is NULL"))

static inline void cudpp_release(void **hold)
{
    ups_extension_release(*hold);
}

/* Declares `object`, and holds it for the rest of the function. */
#define HOLD(attempt, object, handle, kind)                                                        \
    __attribute__((cleanup(cudpp_release))) void *hold = NULL;                                     \
    void *state;                                                                                   \
    attempt(ups_extension_hold(handle, kind, &state, &hold));                                      \
    cudpp_object *const object __attribute__((unused)) = state

/* Opens a public function whose handle must be a plan for that algorithm. */
#define USE_PLAN(object, handle, wanted)                                                           \
    HOLD(CHECK, object, handle, CUDPP_PLAN);                                                       \
    do {                                                                                           \
        if ((object)->config.algorithm != (wanted)) {                                              \
            ups_set_error(UPS_ERROR_HANDLE, "this call needs a plan for " #wanted);                \
            return CUDPP_ERROR_INVALID_PLAN;                                                       \
        }                                                                                          \
    } while (0)

/* Fills in a new object. It may fail halfway. */
typedef ups_status cudpp_init(cudpp_object *object, const void *given);

/* These make an object. `init` is optional. On failure the second makes `*handle` invalid. */
ups_status cudpp_make_on(CUDPPHandle *handle, ups_device *device, const char *kind,
                         cudpp_init *init, const void *given);
ups_status cudpp_make(CUDPPHandle *handle, CUDPPHandle lib, const char *kind, cudpp_init *init,
                      const void *given);

CUDPPResult cudpp_destroy(CUDPPHandle handle, const char *kind);

ups_status cudpp_check_most(const char *what, size_t given, size_t most);

/* The place of the part with that key, which holds 0 until the part is made. */
ups_plan *cudpp_part(cudpp_object *object, uintptr_t key);

/* One array in the scratch. */
typedef struct cudpp_piece {
    size_t count, item_bytes;
    void *start;
} cudpp_piece;

/* Places arrays in the scratch, which grows if it must, and then loses what it held. */
ups_status cudpp_place(cudpp_object *object, cudpp_piece *pieces, size_t count);

/*
 * CUDPP lets an output be its input in some calls that Upsweep does not. This points such an
 * `*input` at a copy in `piece`.
 */
ups_status cudpp_keep_apart(const cudpp_object *object, const void **input, const void *output,
                            cudpp_piece piece);

/*
 * Returns what `run(native, args)` does, except that CUDPP does not report bad data. On the CPU a
 * fault is the run's own. On a GPU it is an earlier run's, and has kept this one from starting.
 */
#define RETURN_DESPITE_BAD_DATA(object, run, native, args)                                         \
    do {                                                                                           \
        const ups_status ran = run(native, args);                                                  \
        if (ran != UPS_ERROR_DATA)                                                                 \
            return ran;                                                                            \
        if (!(object)->on_gpu)                                                                     \
            return UPS_OK;                                                                         \
        ups_plan_check(native, (object)->stream); /* Queued runs may have faults too. */           \
        return run(native, args);                                                                  \
    } while (0)

static inline bool cudpp_has(const cudpp_object *plan, CUDPPOption option)
{
    return plan->config.options & option;
}

/* A native plan takes 0 as its default, which is larger. */
static inline size_t cudpp_capacity(const cudpp_object *plan)
{
    return plan->count > 0 ? plan->count : 1;
}

#endif
