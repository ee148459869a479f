/* What the two transforms' runs share. */
#ifndef UPS_TEXT_TRANSFORM_H
#define UPS_TEXT_TRANSFORM_H

#include "text/job.h"

#include <upsweep/text.h>

static inline ups_request ups_transform_request(ups_status (*work)(ups_job *, const void *),
                                                const ups_transform_args *args)
{
    return (ups_request){
        .work = work,
        .args = args,
        .count = args->count,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"out", args->out, args->count}, 1}, {{"in", args->in, args->count}, 1}},
        .outputs = 1,
        .may_coincide = {true, true},
    };
}

#endif
