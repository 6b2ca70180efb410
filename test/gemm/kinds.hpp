// Kernels take seconds to compile, so most tests share these few, which cover each layout of A and
// B. A column-major D is computed as its transpose, which here needs no kernel of its own.
#pragma once

#include "gemm/harness.hpp"

namespace test {

extern const gemm_kind usual;
extern const gemm_kind column_d;
extern const gemm_kind half_d;
extern const gemm_kind bytes;
/// It stores the sums' positive part plus the number of their matrix.
extern const gemm_kind own_epilogue;

}  // namespace test
