// The element types and what describes them. AMD's samples include this header by name.
#pragma once

// HIP for nvcc renames functions with macros, which restore_macros.hpp must not undo.
#if !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <rocwmma/internal/types.hpp>
#include <rocwmma/internal/utility.hpp>
#if !defined(__HIPCC_RTC__)
#include <rocwmma/internal/standard_library.hpp>
#endif
#include <wavemma_compat/restore_macros.hpp>
// clang-format on
