// PTX's special registers, shuffles, votes and barriers.
#pragma once

#include <cuda_runtime.h>
#include <wavemma_ptx/registers.hpp>

namespace wavemma::detail::ptx {

// CUDA's names may be macros, which the translated source can no longer use.
WAVEMMA_DEVICE dim3 tid() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
WAVEMMA_DEVICE dim3 ntid() { return {blockDim.x, blockDim.y, blockDim.z}; }
WAVEMMA_DEVICE dim3 ctaid() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
WAVEMMA_DEVICE dim3 nctaid() { return {gridDim.x, gridDim.y, gridDim.z}; }
WAVEMMA_DEVICE u32 laneid() { return warp::lane(); }
WAVEMMA_DEVICE u32 warpid() {
  return ((((tid().z * ntid().y) + tid().y) * ntid().x) + tid().x) / warp::size;
}
WAVEMMA_DEVICE reg cycles() { return ptx::bits(clock64()); }

WAVEMMA_DEVICE void pause() { __builtin_amdgcn_s_sleep(1); }

#if defined(WAVEMMA_MODEL)
#define WAVEMMA_SITE call_site site = call_site::here()
inline void stop(WAVEMMA_SITE) { __trap(site); }
inline void sync_block(WAVEMMA_SITE) { model::barrier("bar.sync", site); }
inline u32 count_in_block(bool holds, WAVEMMA_SITE) {
  return static_cast<u32>(model::barrier("bar.red", site, holds));
}
#else
#define WAVEMMA_SITE call_site site = {}
WAVEMMA_DEVICE void stop() { __builtin_trap(); }
WAVEMMA_DEVICE void sync_block() { __syncthreads(); }
WAVEMMA_DEVICE u32 count_in_block(bool holds) { return __syncthreads_count(holds ? 1 : 0); }
#endif

WAVEMMA_DEVICE void sync_warp(u32 mask, WAVEMMA_SITE) { warp::synchronize(mask, site); }
WAVEMMA_DEVICE u32 active_mask(WAVEMMA_SITE) { return warp::active(site); }
WAVEMMA_DEVICE u32 ballot(bool holds, u32 mask, WAVEMMA_SITE) {
  return warp::ballot("vote.sync", mask, holds, site);
}
WAVEMMA_DEVICE bool is_uniform(bool holds, u32 mask, WAVEMMA_SITE) {
  const bool none = ballot(holds, mask, site) == 0;
  const bool all = ballot(!holds, mask, site) == 0;
  return none || all;
}

enum class direction : uint8_t { up, down, bfly, idx };

/// shfl.sync: the value, and whether its lane was in range. `limits` has the lane bits that stay
/// fixed in its second byte, and the bound on the others in its first.
template <direction Way>
WAVEMMA_DEVICE registers<2> shuffle(u32 word, u32 operand, u32 limits, u32 mask, WAVEMMA_SITE) {
  const auto own = static_cast<int>(laneid());
  const auto step = static_cast<int>(operand % 32);
  const auto fixed = static_cast<int>((limits >> 8U) % 32);
  const int bound = (own & fixed) | (static_cast<int>(limits % 32) & ~fixed);
  const int sources[] = {own - step, own + step, own ^ step, (own & fixed) | (step & ~fixed)};
  const int source = sources[static_cast<int>(Way)];
  const bool in_range = Way == direction::up ? source >= bound : source <= bound;
  const auto lane = static_cast<u32>(in_range ? source : own);
  return {{warp::read("shfl.sync", mask, word, lane, site), ptx::bits(in_range)}};
}

#if defined(WAVEMMA_MEETINGS) && defined(WAVEMMA_AMD_DEVICE)
template <direction Way>
WAVEMMA_DEVICE registers<2> shuffle(u32 word, u32 operand, u32 limits, warp::watched_mask mask) {
  const u32 width = 32 - ((limits >> 8U) % 32);
  const bool stays = (width & (width - 1)) == 0 && (Way != direction::bfly || operand % 32 < width);
  const u32 lanes = stays ? warp::segment(static_cast<int>(width)) : ~0U;
  return shuffle<Way>(word, operand, limits, mask.among(lanes));
}
#endif

/// redux.sync.
template <class T, class Combine>
WAVEMMA_DEVICE T reduced(T own, u32 mask, Combine combine, WAVEMMA_SITE) {
  if (mask == ~0U && ballot(true, mask, site) == mask) {
    WAVEMMA_UNROLL
    for (u32 bit = 1; bit < warp::size; bit *= 2) {
      own = static_cast<T>(combine(own, warp::read("redux.sync", mask, own, laneid() ^ bit, site)));
    }
    return own;
  }
  u32 rest = ballot(true, mask, site);
  T total = warp::read("redux.sync", mask, own, __builtin_ctz(rest), site);
  while ((rest &= rest - 1) != 0) {
    const T next = warp::read("redux.sync", mask, own, __builtin_ctz(rest), site);
    total = static_cast<T>(combine(total, next));
  }
  return total;
}
#undef WAVEMMA_SITE

}  // namespace wavemma::detail::ptx
