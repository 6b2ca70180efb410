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

// HIP leaves these macros defined, and a CUDA program may have its own use for their names.
#define WAVEMMA_PRAGMA(text) _Pragma(#text)
#if defined(__HIP__) && defined(WAVEMMA_CUDA_VECTORS) && WAVEMMA_CUDA_VECTORS
#define WAVEMMA_HIPS_MACROS(action)                        \
  WAVEMMA_PRAGMA(action("ADDRESS_SPACE_CONSTANT"))         \
  WAVEMMA_PRAGMA(action("GETREG_IMMED"))                   \
  WAVEMMA_PRAGMA(action("HW_ID"))                          \
  WAVEMMA_PRAGMA(action("HW_ID_CU_ID_OFFSET"))             \
  WAVEMMA_PRAGMA(action("HW_ID_CU_ID_SIZE"))               \
  WAVEMMA_PRAGMA(action("HW_ID_SE_ID_OFFSET"))             \
  WAVEMMA_PRAGMA(action("HW_ID_SE_ID_SIZE"))               \
  WAVEMMA_PRAGMA(action("MASK1"))                          \
  WAVEMMA_PRAGMA(action("MASK2"))                          \
  WAVEMMA_PRAGMA(action("MAYBE_UNDEF"))                    \
  WAVEMMA_PRAGMA(action("TEXTURE_OBJECT_PARAMETERS_INIT")) \
  WAVEMMA_PRAGMA(action("TEXTURE_PARAMETERS_INIT"))        \
  WAVEMMA_PRAGMA(action("XCC_ID"))                         \
  WAVEMMA_PRAGMA(action("XCC_ID_XCC_ID_OFFSET"))           \
  WAVEMMA_PRAGMA(action("XCC_ID_XCC_ID_SIZE"))
#else
#define WAVEMMA_HIPS_MACROS(action)
#endif

// clang-format off
WAVEMMA_HIPS_MACROS(push_macro)
#include <hip/hip_runtime.h>
#include <wavemma_compat/hide_macros.hpp>
#include <hip/hip_bf16.h>
#include <wavemma_compat/restore_macros.hpp>
WAVEMMA_HIPS_MACROS(pop_macro)
// clang-format on

#undef WAVEMMA_HIPS_MACROS
#undef WAVEMMA_PRAGMA
#undef int2
#undef int4
#undef float2
#undef float4
#pragma pop_macro("ret")
