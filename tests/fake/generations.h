/* Compiles kernels for each generation of GPU, with the real NVRTC and the fake driver. */
#ifndef TESTS_GENERATIONS_H
#define TESTS_GENERATIONS_H

#include "../c/support.h"

/* Calls `make_plans` in a child in which `device` is that chip. */
void for_chip(int chip, void (*make_plans)(void));
void for_every_generation(void (*make_plans)(void));

#endif
