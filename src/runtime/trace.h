/* NVTX ranges, which name our calls on a profiler's timeline. They cost nothing without one. */
#ifndef UPS_RUNTIME_TRACE_H
#define UPS_RUNTIME_TRACE_H

void ups_trace_begin(const char *name);
void ups_trace_end(void);

#endif
