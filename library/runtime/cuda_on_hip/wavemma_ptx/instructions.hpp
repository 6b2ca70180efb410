// wavemma-cxx puts this before a source that has inline PTX, and turns each instruction into a call
// of these headers' functions. Its table is tools/cxx/ptx/table.py.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <wavemma_ptx/floats.hpp>
#include <wavemma_ptx/integers.hpp>
#include <wavemma_ptx/matrices.hpp>
#include <wavemma_ptx/memory.hpp>
#include <wavemma_ptx/threads.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on

namespace wavemma::detail::ptx {

// Rows call these too.
using detail::greater;
using detail::lesser;
using detail::quick_exp2;
using wavemma::convert;

/// For each statement that it cannot translate, wavemma-cxx declares a function here whose call
/// is an error only if code is generated for it. The name tells it which pass this is.
#if defined(WAVEMMA_MODEL)
struct wavemma_ptx_model {};
#elif defined(WAVEMMA_AMD_DEVICE)
struct wavemma_ptx_device {};
#else
struct wavemma_ptx_host {};
#endif

template <class... Operands>
WAVEMMA_DEVICE void ignore(const Operands&... /*operands*/) {}

}  // namespace wavemma::detail::ptx
