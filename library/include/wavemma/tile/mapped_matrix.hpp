// A batch of matrices in global memory, with the map that TMA needs to reach it.
#pragma once

#include <wavemma/tile/matrix_batch.hpp>

namespace wavemma::detail {

inline constexpr bool vendor_has_tma = this_target().vendor_has_tma();

/// Whether it is not empty, and every row starts at a multiple of 16 bytes.
template <class T, class Layout>
WAVEMMA_HOST_DEVICE bool suits_tma(const matrix_view<T, Layout>& view, size_t stride) {
  const size_t bits = reinterpret_cast<size_t>(view.data) | ((view.ld | stride) * sizeof(T));
  return bits % 16 == 0 && view.rows > 0 && view.cols > 0;
}

/// Its map, if it `HasMap`, is for boxes of one size.
template <class T, class Layout, bool HasMap>
struct mapped_matrix {
  conditional<HasMap, tensor_map, nothing> map{};
  matrix_batch<T, Layout> matrices;
  bool mapped = false;

#if !defined(WAVEMMA_RTC)
  void encode(int batches, coord box) { mapped = encode_into(map, batches, box, 0); }

  template <class Map>
  bool encode_into([[maybe_unused]] Map& to, [[maybe_unused]] int batches,
                   [[maybe_unused]] coord box, [[maybe_unused]] int skipped_rows,
                   [[maybe_unused]] int fetched_bytes = 256) const {
    if constexpr (HasMap) {
      const auto& [view, stride] = matrices;
      const tensor_shape shape{view.data,
                               sizeof(T),
                               detail::size_in_memory(view),
                               stride == 0 ? 1 : batches,
                               view.ld * sizeof(T),
                               stride * sizeof(T),
                               box,
                               skipped_rows,
                               fetched_bytes};
      return detail::suits_tma(view, stride) && detail::encode_tensor_map(to, shape);
    }
    return false;
  }
#endif

  /// The map's last coordinate.
  [[nodiscard]] WAVEMMA_DEVICE int layer(int batch) const {
    return matrices.stride == 0 ? 0 : batch;
  }

  WAVEMMA_DEVICE void prefetch_map() const {
    if constexpr (has_tma && HasMap) {
      if (mapped && thread_index() == 0) detail::prefetch(map);
    }
  }
};

}  // namespace wavemma::detail
