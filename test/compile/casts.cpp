// A kernel for each cast. Lanes read and write their own registers, so only the cast moves data.
#include <wavemma/wavemma.hpp>

using namespace wavemma;

template <int Side>
using sums = fragment<accumulator, Side, Side, Side, float>;
template <class Use, int Side, class T, class Policy = default_k>
using operand = fragment<Use, Side, Side, Side, T, void, Policy>;

#define CAST(name, side, ...)                                                                      \
  extern "C" __global__ void __launch_bounds__(64) name(const sums<side>* from, __VA_ARGS__* to) { \
    to[lane_id()] = fragment_cast<__VA_ARGS__>(from[lane_id()]);                                   \
  }

CAST(to_a_f16, 16, operand<matrix_a, 16, float16_t>)
CAST(to_a_bf16, 32, operand<matrix_a, 32, bfloat16_t>)
CAST(to_a_chained_f32, 32, operand<matrix_a, 32, float, chained_k>)
CAST(to_a_chained_i8, 32, operand<matrix_a, 32, int8_t, chained_k>)
CAST(to_b, 16, operand<matrix_b, 16, float16_t>)

extern "C" __global__ void __launch_bounds__(64) to_transpose(sums<16>* both) {
  both[lane_id()] = transpose(both[lane_id()]);
}
