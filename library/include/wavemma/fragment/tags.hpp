// The words that describe a fragment.
#pragma once

#include <wavemma/support/utility.hpp>

// A fragment's slots depend on its source's mode. So the mode goes into the linker's name for each
// use, and a function that takes or returns a fragment does not link with a caller of another mode.
#if defined(WAVEMMA_CUDA) || defined(WAVEMMA_RTC) || !defined(WAVEMMA_WARP32) || !WAVEMMA_WARP32
#define WAVEMMA_DETAIL_MODE_TAG
#elif defined(WAVEMMA_NVIDIA_LAYOUTS)
#define WAVEMMA_DETAIL_MODE_TAG [[gnu::abi_tag("nvidia_layouts")]]
#elif defined(WAVEMMA_ELEMENTWISE)
#define WAVEMMA_DETAIL_MODE_TAG [[gnu::abi_tag("elementwise")]]
#else
#define WAVEMMA_DETAIL_MODE_TAG [[gnu::abi_tag("warp32")]]
#endif

namespace wavemma {

/// The use of a fragment that is A, of M x K, in D = A x B + C.
struct WAVEMMA_DETAIL_MODE_TAG matrix_a {};
/// B, of K x N.
struct WAVEMMA_DETAIL_MODE_TAG matrix_b {};
/// C or D, of M x N.
struct WAVEMMA_DETAIL_MODE_TAG accumulator {};

/// The order of a matrix in memory: the elements of a row are adjacent.
struct row_major {};
/// The elements of a column are adjacent.
struct col_major {};
/// The same at run time.
// NOLINTNEXTLINE(cppcoreguidelines-use-enum-class,performance-enum-size): as rocWMMA has it.
enum layout_t : uint32_t { mem_row_major, mem_col_major };

/// The policy under which an operand's lanes hold K as suits the loads from shared memory.
///
/// Policies change speed, and at most a sum's last bits. Give A and B the same one, or `mma_sync`
/// has to move one of them between lanes.
struct default_k {};
/// Sixteen adjacent bytes a lane, for operands that come straight from global memory.
struct wide_k {};
/// The order of an accumulator's columns, so that `fragment_cast` makes A from one without moving
/// it between lanes. For 16-bit operands that is `default_k`.
struct chained_k {};

}  // namespace wavemma

#undef WAVEMMA_DETAIL_MODE_TAG
