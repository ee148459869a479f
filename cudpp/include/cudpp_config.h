/* CUDPP's build settings. Here the shared and the static library need none. */
#ifndef UPSWEEP_CUDPP_CONFIG_H
#define UPSWEEP_CUDPP_CONFIG_H

#include <stdlib.h> /* Old programs count on it for more than size_t. */

#ifndef CUDPP_DLL
#define CUDPP_DLL
#endif

#endif
