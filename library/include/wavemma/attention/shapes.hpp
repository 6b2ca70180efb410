// Attention's tile shapes. A workgroup keeps a block of rows, and blocks of columns stream past it.
#pragma once

#include <wavemma/target/host_runtime.hpp>

namespace wavemma::detail {

/// What a kernel makes. The rows are keys in the last three.
enum class pass : uint8_t { output, query_grads, both_grads, key_grads, value_grads };

namespace attention_trait {
/// The block of rows stays in shared memory, as registers would not hold it.
inline constexpr uint32_t parked = 1;
/// V's tile has its keys adjacent, since the target has no transposing read.
inline constexpr uint32_t turns_v = 2;
inline constexpr uint32_t staggered = 4;
/// It needs TMA, and tensors that TMA takes. A workgroup then takes job after job.
inline constexpr uint32_t mapped = 8;
/// The gradients of K and of V have a kernel each, as registers would not hold both.
inline constexpr uint32_t apart = 16;
/// It serves only the gradient of Q.
inline constexpr uint32_t for_queries = 32;
/// Each query's numbers come in the stages. Loads of their own would wait for the next stage's.
inline constexpr uint32_t with_numbers = 64;
/// Two workgroups share a CU. They drift apart, so that one multiplies during the other's softmax.
inline constexpr uint32_t two_a_unit = 128;
/// It serves only the gradient of V.
inline constexpr uint32_t for_values = 256;
}  // namespace attention_trait

struct attention_shape {
  families targets;
  /// The largest head that it takes.
  int size;
  int threads;
  int rows;
  int cols;
  int stages;
  uint32_t traits;
  /// A `tile_writer`'s, or 0 for plain stores.
  int buffers = 0;

  [[nodiscard]] WAVEMMA_CONSTEXPR bool has(uint32_t trait) const { return (traits & trait) != 0; }
};

/// The first row that suits is taken.
WAVEMMA_CONSTEXPR attention_shape attention_shape_at(pass made, int index) {
  using namespace family;
  using namespace attention_trait;
  constexpr families any = ~unknown;
  // clang-format off
  constexpr attention_shape forward[] = {
      // targets  size threads rows cols stages
      {sm_90,       64,    384, 192, 128,     8, mapped | staggered | parked, 1},
      {sm_90,      128,    256, 128, 128,     6, mapped | staggered, 2},
      {sm_90,      256,    256, 128,  64,     5, mapped | staggered | parked},
      {gfx950,      64,    512, 256,  64,     4, staggered},
      {gfx950,     128,    512, 256,  96,     3, staggered},
      {cdna,        64,    512, 256,  64,     2, staggered | turns_v},
      {cdna,       128,    512, 256,  64,     2, staggered | turns_v},
      {cdna,       256,    256, 128,  32,     2, 0},
      {wmma12_w32, 128,    256, 128,  64,     2, turns_v},
      {gfx11_w32,  128,    256, 128,  32,     2, turns_v},
      {any,         64,    128,  64,  64,     2, 0},
      {any,        128,    128,  64,  32,     2, 0},
      {any,        256,    128,  64,  16,     2, parked},
      {}};
  constexpr attention_shape backward[] = {
      {sm_90,       64,    256, 128, 128,     4, mapped | staggered | for_queries, 1},
      {sm_90,       64,    256, 128,  64,     6, mapped | staggered, 1},
      {sm_90,      128,    256, 128,  64,     6, mapped | staggered | for_queries, 1},
      {sm_90,      128,    256, 128,  64,     4, mapped | staggered | parked, 1},
      {sm_90,      256,    256, 128,  32,     2, mapped | staggered | parked | apart},
      {gfx950,      64,    256, 128,  32,     2, two_a_unit | with_numbers},
      {gfx950,     128,    256, 128,  64,     2, two_a_unit | with_numbers | apart | for_values},
      {gfx950,     128,    256, 128,  32,     2, two_a_unit | with_numbers | apart},
      {cdna,        64,    256, 128,  32,     2, two_a_unit},
      {cdna,       128,    256, 128,  32,     2, two_a_unit | apart},
      {cdna,       256,    256, 128,  32,     2, apart},
      {wmma12_w32, 128,    256, 128,  32,     2, apart},
      {gfx11_w32,  128,    128,  64,  16,     2, parked | apart},
      {any,         64,    128,  64,  32,     2, parked},
      {any,        128,    128,  64,  32,     2, parked | apart},
      {any,        256,     64,  32,  16,     2, parked | apart},
      {}};
  // clang-format on
  return made == pass::output ? forward[index] : backward[index];
}

/// Registers are the only stage that decoding needs where copies pass through them.
WAVEMMA_CONSTEXPR int decode_stages(target gpu, int size) {
  if (!gpu.copies_async()) return 1;
  return gpu.is(family::nvidia) ? greater(384 / size, 3) : 2;
}

/// The width of the tiles that take a head of this size.
WAVEMMA_CONSTEXPR int padded_head(int size) { return size <= 64 ? 64 : (size <= 128 ? 128 : 256); }

/// `maps` says whether TMA takes the call's tensors.
WAVEMMA_CONSTEXPR int attention_shape_for(pass made, target gpu, int size, bool maps) {
  for (int index = 0;; ++index) {
    const attention_shape shape = attention_shape_at(made, index);
    if (gpu.is(shape.targets) && shape.size == padded_head(size) &&
        (!shape.has(attention_trait::mapped) || (maps && gpu.has_tma)) &&
        (!shape.has(attention_trait::for_queries) || made == pass::query_grads) &&
        (!shape.has(attention_trait::for_values) || made == pass::value_grads)) {
      return index;
    }
  }
}

}  // namespace wavemma::detail
