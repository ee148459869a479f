/*
 * The catalogue has an entry for each main path of each kind of plan. An entry makes its plan
 * unless it has one, and runs it on seeded data. A trial is one entry at one count on one device.
 */
#ifndef TESTS_CATALOGUE_H
#define TESTS_CATALOGUE_H

#include "../c/support.h"

enum {
    USUAL_COUNT = 100000,
    FEW = 100, /* The capacity of every plan, so that its first run grows it. */
    MOST_ARRAYS = 24,
    MOST_ENTRIES = 128,
};

typedef struct trial trial;

typedef struct entry {
    const char *name;
    ups_status (*run)(trial *t, size_t n);
    size_t count;      /* At which it launches all of its kernels. */
    double tolerance;  /* Of floats, relative to 1 or more. With 0 they must be the same. */
    bool waits;        /* Even within its capacity, so it cannot be captured. */
    bool holds_data;   /* Its plan serves one trial at a time. */
    bool has_one_size; /* Its plan serves one count only. */
} entry;

typedef struct trial_array {
    void *memory;
    ups_type type;
    size_t count;
    bool is_output, on_host;
} trial_array;

struct trial {
    const entry *entry;
    ups_device *device;
    size_t count;
    ups_stream stream;
    ups_plan plan;
    bool (*retries)(ups_status failure); /* Optional: whether to repeat the call that failed. */
    trial_array arrays[MOST_ARRAYS];     /* Made by the first run, and kept for the next. */
    size_t next_array;
};

/* The entries whose names match STRESS_ENTRIES, by default all. The list ends with NULL. */
extern const entry *catalogue[MOST_ENTRIES];

ups_status run_trial(trial *t);
void assert_runs(trial *t);
void drop_plan(trial *t);
void end_trial(trial *t);
/* Fills the outputs with junk again. */
void spoil_outputs(const trial *t);

/* A finished trial on one CPU thread. */
trial reference_trial(const entry *which, size_t count);
/* Waits for the trial, and prints where its outputs first differ from the reference's. */
bool agrees(const trial *t, const trial *reference);

/* Whether the device under test has the fake NVRTC, so that its kernels do nothing. */
bool is_fake(void);
double now(void); /* In seconds. */
size_t number_setting(const char *name, size_t fallback);
/* Runs `work` on STRESS_THREADS threads, by default 16, and gives each its number. */
void on_threads(void (*work)(size_t thread));

/* The rest is for writing entries. */

void add_entry(const entry *one);

#define ENTRY(name, ...)                                                                           \
    static ups_status name(trial *t, size_t n);                                                    \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        static const entry it = {#name, name, __VA_ARGS__};                                        \
        add_entry(&it);                                                                            \
    }                                                                                              \
    static ups_status name(trial *t, size_t n)

#define CALL(call)                                                                                 \
    for (const size_t first_array = t->next_array;; t->next_array = first_array) {                 \
        const ups_status called = (call);                                                          \
        if (called == UPS_OK)                                                                      \
            break;                                                                                 \
        if (!t->retries || !t->retries(called))                                                    \
            return called;                                                                         \
    }

/* The descriptor may not make arrays, since later runs skip it. */
#define PLAN(planner, desc_type, ...)                                                              \
    CALL(t->plan ? UPS_OK : planner(&t->plan, t->device, &(desc_type){__VA_ARGS__}))

/* What an input holds. Floats are whole numbers, so that most sums are exact. */
typedef enum pattern {
    NOISE,    /* Below the limit, or with 0 any bits. */
    RISING,   /* From 0 to the limit, with many equal at first and wide gaps at last. */
    SHUFFLED, /* Each index once. */
    LINKS,    /* A list from node 0. */
    PROSE,    /* Bytes with short and long repeats. */
    DOMINANT, /* From twice the limit to below three times it. */
} pattern;

const void *input(trial *t, ups_type type, size_t count, pattern holds, uint64_t limit);
const void *host_input(trial *t, ups_type type, size_t count, pattern holds, uint64_t limit);
const void *framed_prose(trial *t, size_t count, size_t *bytes);
void *output(trial *t, ups_type type, size_t count);
void *host_output(trial *t, ups_type type, size_t count);

static inline const void *noise(trial *t, ups_type type, size_t count, uint64_t limit)
{
    return input(t, type, count, NOISE, limit);
}

#endif
