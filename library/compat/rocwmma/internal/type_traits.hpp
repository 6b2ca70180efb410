// The element types and what describes them. AMD's samples include this header by name.
#pragma once

#include <wavemma/support/attributes.hpp>

// HIP for nvcc renames functions with macros, which restore_macros.hpp must not undo.
#if !defined(WAVEMMA_RTC)
#include <hip/hip_runtime.h>
#undef WAVEMMA_BEFORE_HIP  // A rocWMMA program is a HIP program.
#endif

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <rocwmma/internal/types.hpp>
#include <rocwmma/internal/utility.hpp>
#if !defined(WAVEMMA_RTC)
#include <rocwmma/internal/standard_library.hpp>
#endif
#include <wavemma_compat/restore_macros.hpp>
// clang-format on
