// The stored forms of quantised and of sparse weights, which are the same on every GPU, and the
// host code that makes them. docs/weights.md describes them bit by bit.
#pragma once

#include <wavemma/fragment/matrix_view.hpp>
#include <wavemma/host/call.hpp>

#include <algorithm>
#include <cmath>

namespace wavemma {

/// Where the words of `n` x `k` weights are. They form a row-major matrix with a column for each
/// output channel: `main_words` rows, and then `side_words` rows.
struct weight_layout {
  static constexpr int latest = 1;  ///< The version that this release writes.

  int version = latest;  ///< Of the stored form. Keep it with the words.
  int n = 0;             ///< Output channels.
  int k = 0;             ///< Input channels, a multiple of 32.
  int main_words = 0;    ///< A channel's codes or values.
  int side_words = 0;    ///< A channel's scales and zeros, or its indices.

  /// The words in a row: `n`, rounded up to a multiple of 4.
  [[nodiscard]] int pitch() const { return detail::round_up(detail::lesser(n, 1 << 30), 4); }
  /// The first of the side words.
  [[nodiscard]] size_t side_start() const { return size_t{1} * pitch() * main_words; }
  /// All the words.
  [[nodiscard]] size_t words() const { return size_t{1} * pitch() * (main_words + side_words); }
};

/// Weights that are (code - zero) * scale, with a scale and a zero for each group along K. `Code`
/// is `uint4_t`, `int4_t`, `uint8_t`, `int8_t`, `float4_t` or an 8-bit float. `Scale` is
/// `float16_t` or `bfloat16_t`.
template <class Code, class Scale>
struct quantized_weights {
  const uint32_t* data = nullptr;       ///< The words, in device memory.
  int n = 0;                            ///< Output channels.
  int k = 0;                            ///< Input channels, a multiple of 32.
  int group = 0;                        ///< A multiple of 32; `k` for one scale a channel.
  int version = weight_layout::latest;  ///< Of the stored form.

  /// Groups in a channel.
  [[nodiscard]] int groups() const { return group > 0 ? detail::ceil_div(k, group) : 0; }
  /// Where the words are.
  [[nodiscard]] weight_layout layout() const {
    return {version, n, k, k / 32 * detail::bits_of(detail::format_of<Code>), groups()};
  }
};

/// Weights of which at most two in every four along K are not zero. T has 16 or 8 bits.
template <class T>
struct sparse_weights {
  const uint32_t* data = nullptr;       ///< The words, in device memory.
  int n = 0;                            ///< Output channels.
  int k = 0;                            ///< Input channels, a multiple of 32.
  int version = weight_layout::latest;  ///< Of the stored form.

  /// Where the words are.
  [[nodiscard]] weight_layout layout() const {
    return {version, n, k, k / 8 * static_cast<int>(sizeof(T)), k / 32};
  }
};

namespace detail {

template <class Code, class Scale>
bool check_quantized(const quantized_weights<Code, Scale>& weights, verdict& checks) {
  constexpr int bits = bits_of(format_of<Code>);
  static_assert(
      (bits == 4 || bits == 8) && sizeof(Scale) == 2 && is_float(format_of<Scale>),
      "quantized_weights: codes have 4 or 8 bits, and scales are float16_t or bfloat16_t.");
  checks.require(weights.n >= 0, "N", "must not be negative.");
  checks.require(weights.k > 0 && weights.k % 32 == 0, "K", "must be a positive multiple of 32.");
  return checks.require(weights.group > 0 && weights.group % 32 == 0, "group",
                        "must be a positive multiple of 32.");
}

/// The same words serve both types of A, and a weight may be rounded to either. A code that is
/// itself infinite or NaN stays so in both.
template <class Code, class Scale>
bool fits_float16(const Code* codes, int count, int zero, Scale scale) {
  float largest = 1;
  for (int i = 0; i < count; ++i) {
    const auto code = wavemma::convert<float>(codes[i]);
    // Under -ffast-math, std::isfinite is always true.
    const bool is_finite = detail::bit_cast<uint32_t>(code) << 1U < 0xFF000000U;
    if (is_finite) largest = greater(largest, std::fabs(code - static_cast<float>(zero)));
  }
  return largest * std::fabs(wavemma::convert<float>(scale)) <= 65504;
}

}  // namespace detail

/// On the host: writes the `layout().words()` words of weights with the sizes in `shape`. `codes`
/// is n x k, one to a byte. `scales`, of any float, and `zeros` are n x `groups()`. Null `zeros`
/// means the middle of an unsigned code's range, and otherwise 0. It refuses as the GEMM does.
template <class Code, class Scale, class Given>
hipError_t pack_weights(uint32_t* words, const quantized_weights<Code, Scale>& shape,
                        const Code* codes, const Given* scales,
                        const typename detail::type_is<Code>::type* zeros = nullptr) {
  constexpr detail::format code = detail::format_of<Code>;
  constexpr int bits = detail::bits_of(code);
  constexpr int middle = detail::is_float(code) || detail::is_signed(code) ? 0 : 1 << (bits - 1);
  detail::verdict checks({});
  checks.require(zeros == nullptr || !detail::is_float(code), "zeros",
                 "must be null for codes that are floats.");
  if (shape.n != 0) {
    checks.require_array("words", words);
    checks.require_array("codes", codes);
    checks.require_array("scales", scales);
  }
  if (!detail::check_quantized(shape, checks)) return hipErrorInvalidValue;
  const auto groups = static_cast<size_t>(shape.groups());
  const auto zero_of = [&](size_t i) {
    return zeros == nullptr ? middle : wavemma::convert<int>(zeros[i]);
  };
  for (size_t i = 0; i < shape.n * groups; ++i) {
    const int first = static_cast<int>(i % groups) * shape.group;
    if (!checks.require(detail::fits_float16(codes + (i / groups * shape.k) + first,
                                             detail::lesser(shape.group, shape.k - first),
                                             zero_of(i), wavemma::convert<Scale>(scales[i])),
                        "Each scale, and each weight (code - zero) x scale,",
                        "must be from -65504 to 65504."))
      return hipErrorInvalidValue;
  }
  const weight_layout layout = shape.layout();
  std::fill_n(words, layout.words(), 0);
  for (size_t i = 0; i < size_t{1} * shape.n * shape.k; ++i) {
    const size_t shift = bits == 4 ? (i % 2 * 16) + (i % 8 / 2 * 4) : i % 4 * 8;
    words[(i % shape.k * bits / 32 * layout.pitch()) + (i / shape.k)] |=
        (detail::bit_cast<uint8_t>(codes[i]) & ((1U << bits) - 1)) << shift;
  }
  for (size_t i = 0; i < shape.n * groups; ++i) {
    words[layout.side_start() + (i % groups * layout.pitch()) + (i / groups)] =
        static_cast<uint32_t>(zero_of(i)) << 16U |
        detail::bit_cast<detail::unsigned_of<sizeof(Scale)>>(wavemma::convert<Scale>(scales[i]));
  }
  return hipSuccess;
}

/// On the host: writes the words of `sparse_weights` for `dense`, which is n x k. It refuses a
/// matrix that is not 2:4, and then writes nothing.
template <class Given>
hipError_t compress_weights(uint32_t* words, const matrix_view<Given>& dense) {
  using T = detail::plain<Given>;
  static_assert(sizeof(T) <= 2 && !detail::is_packed(detail::format_of<T>),
                "compress_weights: elements have 16 or 8 bits.");
  const auto is_kept = [&](size_t row, size_t col) {
    return wavemma::convert<float>(dense.data[(row * dense.ld) + col]) != 0;
  };
  detail::verdict checks({});
  checks.require(dense.rows >= 0, "N", "must not be negative.");
  checks.require(dense.cols > 0 && dense.cols % 32 == 0, "K", "must be a positive multiple of 32.");
  if (dense.rows != 0) {
    checks.require_array("words", words);
    checks.require_array("The matrix", dense.data);
  }
  const size_t per_row = dense.cols / 4;
  for (size_t i = 0; checks.passed() && i < dense.rows * per_row; ++i) {
    int count = 0;
    for (size_t j = 0; j < 4; ++j) count += is_kept(i / per_row, (i % per_row * 4) + j) ? 1 : 0;
    checks.require(
        count <= 2, "The matrix",
        "is not 2:4 sparse: four neighbours along K have three or more that are not zero.");
  }
  if (!checks.passed()) return hipErrorInvalidValue;

  const weight_layout layout = sparse_weights<T>{nullptr, dense.rows, dense.cols}.layout();
  std::fill_n(words, layout.words(), 0);
  for (size_t i = 0; i < dense.rows * per_row; ++i) {
    const size_t row = i / per_row;
    const size_t col = i % per_row * 4;
    // The places rise, as sparse instructions need, and zeros fill up.
    size_t first = 0;
    size_t second = 3;
    while (first < 2 && !is_kept(row, col + first)) ++first;
    while (second > first + 1 && !is_kept(row, col + second)) --second;
    const auto bits_at = [&](size_t j) {
      return uint32_t{
          detail::bit_cast<detail::unsigned_of<sizeof(T)>>(dense.data[(row * dense.ld) + col + j])};
    };
    words[(col * sizeof(T) / 8 * layout.pitch()) + row] |=
        (bits_at(first) | bits_at(second) << (sizeof(T) == 1 ? 8 : 16)) << (i * sizeof(T) % 2 * 16);
    words[layout.side_start() + (col / 32 * layout.pitch()) + row] |=
        static_cast<uint32_t>(first | second << 2U) << (col % 32);
  }
  return hipSuccess;
}

}  // namespace wavemma
