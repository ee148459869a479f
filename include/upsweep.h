/* Upsweep: data-parallel primitives for GPUs and CPUs. Plan once, run many times. */
#ifndef UPSWEEP_H
#define UPSWEEP_H

#include "upsweep/compress.h"
#include "upsweep/device.h"
#include "upsweep/extension.h"
#include "upsweep/gather.h"
#include "upsweep/hash.h"
#include "upsweep/histogram.h"
#include "upsweep/list.h"
#include "upsweep/map.h"
#include "upsweep/matrix.h"
#include "upsweep/merge.h"
#include "upsweep/multisplit.h"
#include "upsweep/plan.h"
#include "upsweep/points.h"
#include "upsweep/random.h"
#include "upsweep/reduce.h"
#include "upsweep/runs.h"
#include "upsweep/scan.h"
#include "upsweep/search.h"
#include "upsweep/segmented.h"
#include "upsweep/select.h"
#include "upsweep/sort.h"
#include "upsweep/sparse.h"
#include "upsweep/status.h"
#include "upsweep/text.h"
#include "upsweep/topk.h"
#include "upsweep/tridiagonal.h"
#include "upsweep/types.h"

#endif
