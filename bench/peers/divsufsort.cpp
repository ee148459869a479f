// libdivsufsort, which has one thread. Its transform puts the last byte in front of the others.
#include "offer.hpp"

#include <divsufsort.h>

#include <algorithm>

namespace
{

void suffix_array(bench_job *job)
{
    divsufsort(input<uint8_t>(job), static_cast<saidx_t *>(job->out), saidx_t(job->count));
}

void bwt(bench_job *job)
{
    uint8_t *out = static_cast<uint8_t *>(job->out);
    const saidx_t after =
        divbwt(input<uint8_t>(job), out, spare<saidx_t>(job), saidx_t(job->count));
    std::rotate(out, out + 1, out + after);
}

void inverse_bwt(bench_job *job)
{
    uint8_t *out = static_cast<uint8_t *>(job->out);
    std::copy_n(other<uint8_t>(job), job->count, out);
    std::rotate(out, out + job->other_count, out + job->other_count + 1);
    inverse_bw_transform(out, out, spare<saidx_t>(job), saidx_t(job->count),
                         saidx_t(job->other_count + 1));
}

const offer works = {{"suffix array", suffix_array}, {"bwt", bwt}, {"inverse bwt", inverse_bwt}};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"libdivsufsort", false, offered_works.data()};
    return &peer;
}
