// The kinds of group. Those within a warp are a mask of lanes, and share one set of collectives.
#pragma once

#include <wavemma_cuda/copies.hpp>

#define WAVEMMA_SITE wavemma::detail::call_site site = wavemma::detail::call_site::here()

namespace wavemma::detail::groups {

WAVEMMA_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
WAVEMMA_DEVICE unsigned block_rank() {
  return (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
}

/// The lanes of the caller's tile, if its warp is cut into tiles of this size.
WAVEMMA_DEVICE unsigned tile_mask(unsigned size) {
  return ~0U >> (warp::size - size) << (warp::lane() & ~(size - 1));
}

WAVEMMA_DEVICE unsigned rank_in(unsigned mask) { return __popc(mask & ((1U << warp::lane()) - 1)); }

/// The lane of the mask that has this rank.
WAVEMMA_DEVICE unsigned lane_in(unsigned mask, unsigned rank) {
  unsigned lane = 0;
  for (unsigned step = warp::size / 2; step > 0; step /= 2) {
    if (static_cast<unsigned>(__popc(mask & ((1U << (lane + step)) - 1))) <= rank) lane += step;
  }
  return lane;
}

/// `Size` is that of a tile, or 0 for any lanes.
template <unsigned Size>
class lanes {
 public:
  WAVEMMA_DEVICE lanes(unsigned mask, unsigned meta_rank, unsigned meta_size)
      : mask_(mask), meta_rank_(meta_rank), meta_size_(meta_size) {}

  WAVEMMA_DEVICE unsigned thread_rank() const {
    return Size != 0 ? warp::lane() & (Size - 1) : rank_in(mask_);
  }
  WAVEMMA_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  WAVEMMA_DEVICE unsigned meta_group_size() const { return meta_size_; }
  WAVEMMA_DEVICE unsigned mask() const { return mask_; }

  WAVEMMA_DEVICE void sync(WAVEMMA_SITE) const { warp::synchronize(mask_, site); }

  template <class T>
  WAVEMMA_DEVICE T shfl(T value, unsigned rank, WAVEMMA_SITE) const {
    rank %= count();
    const unsigned source = Size != 0 ? warp::lane() - thread_rank() + rank : lane_in(mask_, rank);
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(&words, &value, sizeof(T));
    for (unsigned& word : words) word = warp::read("a group's shuffle", mask_, word, source, site);
    __builtin_memcpy(static_cast<void*>(&value), &words, sizeof(T));
    return value;
  }
  template <class T>
  WAVEMMA_DEVICE T shfl_up(T value, unsigned step, WAVEMMA_SITE) const {
    return shfl(value, thread_rank() - (step <= thread_rank() ? step : 0), site);
  }
  template <class T>
  WAVEMMA_DEVICE T shfl_down(T value, unsigned step, WAVEMMA_SITE) const {
    return shfl(value, thread_rank() + (step < count() - thread_rank() ? step : 0), site);
  }
  template <class T>
  WAVEMMA_DEVICE T shfl_xor(T value, unsigned bits, WAVEMMA_SITE) const {
    return shfl(value, thread_rank() ^ ((thread_rank() ^ bits) < count() ? bits : 0), site);
  }

  WAVEMMA_DEVICE unsigned ballot(int predicate, WAVEMMA_SITE) const {
    return by_rank(warp::ballot("a group's vote", mask_, predicate != 0, site));
  }
  WAVEMMA_DEVICE int any(int predicate, WAVEMMA_SITE) const { return ballot(predicate, site) != 0; }
  WAVEMMA_DEVICE int all(int predicate, WAVEMMA_SITE) const { return !any(!predicate, site); }
  template <class T>
  WAVEMMA_DEVICE unsigned match_any(T value, WAVEMMA_SITE) const {
    return by_rank(wavemma_match_any_sync(mask_, value, site));
  }
  template <class T>
  WAVEMMA_DEVICE unsigned match_all(T value, int& same, WAVEMMA_SITE) const {
    return by_rank(wavemma_match_all_sync(mask_, value, &same, site));
  }

 protected:
  WAVEMMA_DEVICE unsigned count() const { return Size != 0 ? Size : __popc(mask_); }

 private:
  /// From a bit for each lane to a bit for each rank.
  WAVEMMA_DEVICE unsigned by_rank(unsigned bits) const {
    if constexpr (Size != 0) return bits >> (warp::lane() - thread_rank());
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < count(); ++rank)
      ranks |= ((bits >> lane_in(mask_, rank)) & 1U) << rank;
    return ranks;
  }

  unsigned mask_;
  unsigned meta_rank_;
  unsigned meta_size_;
};

}  // namespace wavemma::detail::groups

namespace cooperative_groups {

/// A block, or some lanes of a warp.
class thread_group {
 public:
  WAVEMMA_DEVICE thread_group(unsigned mask, unsigned rank, unsigned size)
      : mask_(mask), rank_(rank), size_(size) {}

  WAVEMMA_DEVICE unsigned thread_rank() const { return rank_; }
  WAVEMMA_DEVICE unsigned size() const { return size_; }
  WAVEMMA_DEVICE unsigned num_threads() const { return size_; }
  /// The group's lanes, or 0 for a block.
  WAVEMMA_DEVICE unsigned mask() const { return mask_; }

  WAVEMMA_DEVICE void sync(WAVEMMA_SITE) const {
    if (mask_ != 0) {
      wavemma::detail::warp::synchronize(mask_, site);
    } else {
      sync_block(site);
    }
  }

 protected:
  WAVEMMA_DEVICE static void sync_block([[maybe_unused]] wavemma::detail::call_site site) {
#if defined(WAVEMMA_MODEL)
    __syncthreads(site);
#else
    __syncthreads();
#endif
  }

 private:
  unsigned mask_;
  unsigned rank_;
  unsigned size_;
};

class thread_block : public thread_group {
 public:
  WAVEMMA_DEVICE thread_block() : thread_group(0, thread_rank(), size()) {}

  WAVEMMA_DEVICE static unsigned thread_rank() { return wavemma::detail::groups::block_rank(); }
  WAVEMMA_DEVICE static unsigned size() { return wavemma::detail::groups::block_size(); }
  WAVEMMA_DEVICE static unsigned num_threads() { return size(); }
  WAVEMMA_DEVICE static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  WAVEMMA_DEVICE static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  WAVEMMA_DEVICE static dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
  WAVEMMA_DEVICE static dim3 group_dim() { return dim_threads(); }
  WAVEMMA_DEVICE static void sync(WAVEMMA_SITE) { sync_block(site); }
};

class grid_group {
 public:
  using count = unsigned long long;

  WAVEMMA_DEVICE static dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
  WAVEMMA_DEVICE static dim3 group_dim() { return dim_blocks(); }
  WAVEMMA_DEVICE static dim3 block_index() { return thread_block::group_index(); }
  WAVEMMA_DEVICE static count num_blocks() { return count{gridDim.x} * gridDim.y * gridDim.z; }
  WAVEMMA_DEVICE static count block_rank() {
    return (((count{blockIdx.z} * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
  }
  WAVEMMA_DEVICE static count size() { return num_blocks() * thread_block::size(); }
  WAVEMMA_DEVICE static count num_threads() { return size(); }
  WAVEMMA_DEVICE static count thread_rank() {
    return (block_rank() * thread_block::size()) + thread_block::thread_rank();
  }

  template <bool Covered = false>
  WAVEMMA_DEVICE static void sync() {
    static_assert(Covered,
                  "A grid cannot be synchronized here. Split the kernel in two at this call.");
  }
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_block_tile<Size> {
 public:
  using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size>
class thread_block_tile<Size, void> : public wavemma::detail::groups::lanes<Size> {
  static_assert(Size > 0 && Size <= 32 && (Size & (Size - 1)) == 0,
                "tiled_partition: a tile has 1, 2, 4, 8, 16 or 32 threads here. For more, use the "
                "whole block.");

 public:
  using wavemma::detail::groups::lanes<Size>::lanes;

  WAVEMMA_CONSTEXPR static unsigned size() { return Size; }
  WAVEMMA_CONSTEXPR static unsigned num_threads() { return Size; }
  WAVEMMA_DEVICE operator thread_group() const { return {this->mask(), this->thread_rank(), Size}; }
};

class coalesced_group : public wavemma::detail::groups::lanes<0> {
 public:
  using lanes::lanes;

  WAVEMMA_DEVICE unsigned size() const { return count(); }
  WAVEMMA_DEVICE unsigned num_threads() const { return count(); }
  WAVEMMA_DEVICE operator thread_group() const { return {mask(), thread_rank(), size()}; }
};

WAVEMMA_DEVICE thread_block this_thread_block() { return {}; }
WAVEMMA_DEVICE grid_group this_grid() { return {}; }
WAVEMMA_DEVICE thread_block_tile<1> this_thread() {
  return {wavemma::detail::groups::tile_mask(1), 0, 1};
}
WAVEMMA_DEVICE coalesced_group coalesced_threads(WAVEMMA_SITE) {
  return {wavemma::detail::warp::active(site), 0, 1};
}

template <unsigned Size, class Parent>
WAVEMMA_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(!std::is_same_v<Parent, coalesced_group>,
                "tiled_partition: pass the size as an argument, since a coalesced group has gaps.");
  return {wavemma::detail::groups::tile_mask(Size),
          static_cast<unsigned>(parent.thread_rank() / Size),
          static_cast<unsigned>((parent.size() + Size - 1) / Size)};
}

/// A size that is no power of two up to 32 ends the kernel.
WAVEMMA_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  namespace groups = wavemma::detail::groups;
  if (size - 1 >= 32 || (size & (size - 1)) != 0) __trap();
  const unsigned tile = parent.thread_rank() / size;
  const unsigned members = wavemma::detail::lesser(size, parent.size() - (tile * size));
  const unsigned among = parent.mask() != 0 ? parent.mask() : ~0U;
  unsigned mask = 0;
  for (unsigned i = 0; i < members; ++i)
    mask |= 1U << groups::lane_in(among, ((tile * size) + i) % 32);
  return {mask, tile, (parent.size() + size - 1) / size};
}

}  // namespace cooperative_groups

#undef WAVEMMA_SITE
