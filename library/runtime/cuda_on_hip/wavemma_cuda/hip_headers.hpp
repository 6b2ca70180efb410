// Reads HIP's headers. With WAVEMMA_CUDA_VECTORS=1, CUDA's vectors take the place of HIP's classes,
// whose constructors and operators would give a CUDA program another meaning. HIP's functions, such
// as __half22float2, then take and give CUDA's.
#pragma once

#include <wavemma_cuda/vectors.hpp>

// HIP calls constructors, which an aggregate lacks before C++20.
#pragma push_macro("ret")
#if defined(__HIP__) && defined(WAVEMMA_CUDA_VECTORS) && WAVEMMA_CUDA_VECTORS
#undef ret
#define ret(...) \
  ret { __VA_ARGS__ }
#define int2(...) __VA_OPT__(make_)##int2(__VA_ARGS__)
#define int4(...) __VA_OPT__(make_)##int4(__VA_ARGS__)
#define float2(...) __VA_OPT__(make_)##float2(__VA_ARGS__)
#define float4(...) __VA_OPT__(make_)##float4(__VA_ARGS__)
#endif

// clang-format off
#include <hip/hip_runtime.h>
#include <wavemma_compat/hide_macros.hpp>
#include <hip/hip_bf16.h>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on

#undef int2
#undef int4
#undef float2
#undef float4
#pragma pop_macro("ret")
