// rocWMMA's API, in the spellings of versions 1 and 2. See docs/porting-rocwmma.md.
#pragma once

#include <rocwmma/internal/type_traits.hpp>

// clang-format off
#include <wavemma_compat/hide_macros.hpp>
#include <rocwmma/internal/flow_control.hpp>
#include <rocwmma/internal/fragment.hpp>
#include <rocwmma/internal/mapping.hpp>
#include <rocwmma/internal/transforms.hpp>
#include <wavemma/fragment/load_store.hpp>
#include <wavemma/fragment/mma.hpp>
#include <wavemma_compat/restore_macros.hpp>
// clang-format on

namespace rocwmma {

using wavemma::fill_fragment;
using wavemma::load_matrix_sync;
using wavemma::mma_sync;
using wavemma::store_matrix_sync;
using wavemma::synchronize_workgroup;

}  // namespace rocwmma
