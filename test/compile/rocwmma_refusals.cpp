// As refusals.cpp, in rocWMMA's spelling.
#include <rocwmma/rocwmma_coop.hpp>

using namespace rocwmma;

using tall = fragment<matrix_a, 128, 16, 16, float16_t, row_major>;

// error: cooperative call: this register file has over 1024 elements
__device__ void store_a_tall_share_as_a_file(float16_t* to, const tall& share) {
  const auto& file = reinterpret_cast<const ApplyRegisterFile_t<tall>&>(share);
  store_matrix_coop_sync<2>(to, file, Constants::AMDGCN_WAVE_SIZE, threadIdx.y);
}

// error: cooperative call: this register file has over 1024 elements
__device__ void store_it_as_a_spelled_file(float16_t* to, const tall& share) {
  constexpr uint32_t lanes = Constants::AMDGCN_WAVE_SIZE;
  using file = fragment<matrix_b, 1, lanes, tall::size(), float16_t, row_major>;
  store_matrix_coop_sync<2>(to, reinterpret_cast<const file&>(share), lanes, threadIdx.y);
}

// error: cooperative call: use a fragment with a layout
__device__ void share_among_no_waves(const float16_t* from, tall& share) {
  load_matrix_coop_sync<0>(share, from, 16, 0);
}
