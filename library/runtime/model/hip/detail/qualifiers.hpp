// HIP's keywords. Most mean nothing where host and device are one.
#pragma once

// Every model has the API of AMD's HIP, whichever GPU it models.
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// Empty, because libstdc++ writes __attribute__((__noinline__)).
#define __noinline__

// wavemma-cxx turns these declarations into thread_local ones.
#define __shared__ __wavemma_shared__
