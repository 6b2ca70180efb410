// What every form of memcpy_async does: a group's threads copy pieces in turn.
#pragma once

#include <cuda_pipeline.h>
#include <wavemma_cuda/std.hpp>

namespace cuda {

/// A size that, like both addresses of its copy, is a multiple of `Alignment`.
template <size_t Alignment>
struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;

  WAVEMMA_CONSTEXPR explicit aligned_size_t(size_t bytes) : value(bytes) {}
  WAVEMMA_CONSTEXPR operator size_t() const { return value; }
};

}  // namespace cuda

namespace wavemma::detail::copies {

template <class Size>
inline constexpr size_t promised = 1;
template <size_t Alignment>
inline constexpr size_t promised<cuda::aligned_size_t<Alignment>> = lesser<size_t>(Alignment, 16);

/// The caller, as a group.
struct alone {
  WAVEMMA_DEVICE static unsigned size() { return 1; }
  WAVEMMA_DEVICE static unsigned thread_rank() { return 0; }
};

/// On the model, a `Late` copy arrives at the wait for its group of copies.
template <size_t Piece, bool Late, class Group>
WAVEMMA_DEVICE void in_pieces(const Group& group, char* to, const char* from, size_t bytes,
                              [[maybe_unused]] call_site site) {
  for (size_t at = group.thread_rank() * Piece; at < bytes; at += group.size() * Piece) {
#if defined(WAVEMMA_MODEL)
    if constexpr (Late) {
      model::start_lane_copy(to + at, from + at, Piece, 0, site);
    } else {
      using word = unsigned_of<lesser<size_t>(Piece, 8)>;
      for (size_t i = at; i < at + Piece; i += sizeof(word)) {
        *reinterpret_cast<word*>(to + i) = *reinterpret_cast<const word*>(from + i);
      }
    }
#else
    __builtin_memcpy(__builtin_assume_aligned(to + at, Piece),
                     __builtin_assume_aligned(from + at, Piece), Piece);
#endif
  }
}

template <bool Late, class Group, class Size>
WAVEMMA_DEVICE void start(const Group& group, void* to, const void* from, Size size,
                          call_site site) {
  auto* const target = static_cast<char*>(to);
  const auto* const source = static_cast<const char*>(from);
  const auto bytes = static_cast<size_t>(size);
  const size_t all = reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from) | bytes;
  if constexpr (promised<Size> >= 4) {
    in_pieces<promised<Size>, Late>(group, target, source, bytes, site);
  } else if (all % 4 == 0) {
    in_pieces<4, Late>(group, target, source, bytes, site);
  } else {
    in_pieces<1, Late>(group, target, source, bytes, site);
  }
}

}  // namespace wavemma::detail::copies
