/* NVRTC compiles C++, which lacks one thing that C text often uses. */
#ifndef UPS_CUDA_DIALECT_H
#define UPS_CUDA_DIALECT_H

/*
 * Turns each compound literal, `(pair){1, 2}` or `(struct pair){1, 2}`, into ` pair {1, 2}`.
 * It only writes spaces, so the compiler's messages keep their lines and columns.
 */
void ups_rewrite_compound_literals(char *text);

#endif
