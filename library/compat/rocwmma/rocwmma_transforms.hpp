// The transforms. Those of version 2 come with the main header; this adds version 1's.
#pragma once

#include <rocwmma/rocwmma.hpp>

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <rocwmma/internal/transforms_v1.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on
