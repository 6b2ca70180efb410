// Which calls the GEMM refuses, and in what words.
#pragma once

#include <wavemma/gemm/options.hpp>
#include <wavemma/host/overlap.hpp>

namespace wavemma::detail {

/// Far above any real size, and low enough that no coordinate overflows.
inline constexpr int largest_gemm_extent = 1 << 30;
inline constexpr int most_splits = 1024;

class gemm_verdict : public verdict {
 public:
  using verdict::verdict;

  /// Checks one operand, and clears the strides that are never taken, which may be anything.
  template <class T, class Layout>
  matrix_batch<T, Layout> operand(const char* name, matrix_view<T, Layout> view, size_t stride,
                                  int count, bool used = true) {
    const auto [lines, length] = detail::size_in_memory(view);
    require(lesser(lines, length) >= 0, name, "has a negative size.");
    require(greater(lines, length) <= largest_gemm_extent, name, "has an extent over 2^30.");
    if (!passed() || !used || lines == 0 || length == 0 || count == 0) return {view, 0};
    require_array(name, view.data);
    if (lines == 1) view.ld = round_up(length, 16);
    if (count == 1) stride = 0;
    require(view.ld >= static_cast<size_t>(length), name,
            "has an ld that is less than a row (a column, if it is col_major).");
    const double span =
        (static_cast<double>(view.ld) * lines) + (static_cast<double>(stride) * count);
    require(span * sizeof(T) < 0x1p40, name, "has a stride that is negative, or spans 1 TiB.");
    return {view, stride};
  }

  void settings(const gemm_options& options) {
    require(options.batch.count >= 0, "batch.count", "is negative.");
    require(options.band >= 0 && options.band <= largest_gemm_extent, "band",
            "must be from 0 to 2^30.");
    require(options.splits >= 0 && options.splits <= most_splits, "splits",
            "must be from 0 to 1024.");
  }

  /// Workgroups write D while others still read.
  template <class Input, class Output>
  void apart(const char* name, const Input& input, const Output& d, int count) {
    if (!passed() || count == 0) return;
    require(!overlap(detail::footprint_of(input, count), detail::footprint_of(d, count)), name,
            "overlaps D. Give D memory of its own; only C may be the very same matrix.");
  }
};

}  // namespace wavemma::detail
