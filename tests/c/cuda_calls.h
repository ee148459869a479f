/* What a caller's own CUDA code would do around Upsweep, through the driver. GPU tests only. */
#ifndef TESTS_CUDA_CALLS_H
#define TESTS_CUDA_CALLS_H

#include "support.h"

void *current_context(void);
void *push_new_context(void);
void destroy_context(void *context);

/* Captures in global mode, the strictest. Ending gives a graph that is ready to replay. */
void begin_capture(ups_stream stream);
void *end_capture(ups_stream stream, size_t *nodes);
void replay(void *graph, ups_stream stream);
void destroy_graph(void *graph);

/* Queues a kernel that holds all but a few multiprocessors for that long. */
void hog_gpu(ups_stream stream, unsigned milliseconds);

#endif
