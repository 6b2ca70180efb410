// The words that describe a fragment.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma {

/// What a fragment is for. In D = A x B + C, A is M x K, B is K x N, and C and D are M x N.
struct matrix_a {};
struct matrix_b {};
struct accumulator {};

/// The order of a matrix in memory, in a type or at run time.
struct row_major {};
struct col_major {};
// NOLINTNEXTLINE(cppcoreguidelines-use-enum-class,performance-enum-size): as rocWMMA has it.
enum layout_t : uint32_t { mem_row_major, mem_col_major };

/// Policies for the order in which an operand's lanes hold K. They change speed, and at most a
/// sum's last bits: give A and B the same one, or `mma_sync` has to move one of them between lanes.
///
/// The order that suits the hardware's loads from shared memory.
struct default_k {};
/// Sixteen adjacent bytes a lane, for operands that come straight from global memory.
struct wide_k {};
/// The order of an accumulator's columns, so that `fragment_cast` makes A from one without moving
/// it between lanes. For 16-bit operands that is `default_k`.
struct chained_k {};

}  // namespace wavemma
