/* The place that CUDPP 1.1 had in NVIDIA's SDK. */
#include "../cudpp.h"
