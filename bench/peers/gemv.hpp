// What the two BLAS peers share. The peer defines `gemv` for column-major matrices first.
#pragma once

#include "offer.hpp"

// To BLAS, a row-major matrix is its transpose.
template <class T, bool transpose> void multiply(bench_job *job)
{
    const int depth = static_cast<int>(job->other_count);
    const int outputs = static_cast<int>(job->count / job->other_count);
    gemv(job, !transpose, transpose ? outputs : depth, transpose ? depth : outputs, input<T>(job),
         other<T>(job), static_cast<T *>(job->out));
}

inline const bench_work gemv_works[] = {
    {"matrix times vector f32", multiply<float, false>},
    {"transpose times vector f32", multiply<float, true>},
    {"matrix times vector f64", multiply<double, false>},
    {"transpose times vector f64", multiply<double, true>},
    {},
};
