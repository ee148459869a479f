/*
 * Upsweep inside a CUDA runtime program: its own cudaMalloc memory, its own stream, and a graph
 * that captures its own kernel together with a plan.
 *
 *   nvcc graph.cu $(pkg-config --cflags --libs upsweep)
 */
#include <upsweep.h>

#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 20, THREADS = 256 };

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

static void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__global__ static void add_a_particle(uint32_t *counts)
{
    counts[blockIdx.x * THREADS + threadIdx.x]++;
}

int main(void)
{
    ups_device *device;
    ups_plan find_offsets;
    ups_scan_desc desc = {};
    desc.type = UPS_U32;
    desc.exclusive = true;
    desc.capacity = CELLS;
    check(ups_device_open(&device, "cuda"));
    check(ups_plan_scan(&find_offsets, device, &desc));

    cudaStream_t stream;
    uint32_t *counts;
    uint32_t *offsets; /* One for each cell, and then the total. */
    check_cuda(cudaStreamCreate(&stream));
    check_cuda(cudaMalloc(&counts, CELLS * sizeof *counts));
    check_cuda(cudaMalloc(&offsets, (CELLS + 1) * sizeof *offsets));
    check_cuda(cudaMemsetAsync(counts, 0, CELLS * sizeof *counts, stream));

    ups_scan_args args = {};
    args.out = offsets;
    args.in = counts;
    args.count = CELLS;
    args.stream = stream;
    args.total = offsets + CELLS;

    cudaGraph_t graph;
    cudaGraphExec_t step;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_a_particle<<<CELLS / THREADS, THREADS, 0, stream>>>(counts);
    check(ups_scan_with(find_offsets, &args));
    check_cuda(cudaStreamEndCapture(stream, &graph));
    check_cuda(cudaGraphInstantiate(&step, graph, 0));

    for (int i = 1; i <= 3; i++) {
        uint32_t total;
        check_cuda(cudaGraphLaunch(step, stream));
        check(ups_download(device, &total, offsets + CELLS, sizeof total, stream));
        printf("step %d: %u particles\n", i, total);
    }

    check_cuda(cudaGraphExecDestroy(step));
    check_cuda(cudaGraphDestroy(graph));
    check(ups_plan_destroy(find_offsets));
    check(ups_device_close(device));
    check_cuda(cudaFree(offsets));
    check_cuda(cudaFree(counts));
    check_cuda(cudaStreamDestroy(stream));
    return 0;
}
