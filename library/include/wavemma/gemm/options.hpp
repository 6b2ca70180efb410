// What a caller may tell the GEMM besides its matrices.
#pragma once

#include <wavemma/host/call.hpp>
#include <wavemma/numeric/types.hpp>

namespace wavemma {
namespace detail {
template <int... Index>
inline constexpr wide_uint bit_for_each = (... | (wide_uint{1} << Index));
}  // namespace detail

/// `count` products at once. The strides are the elements from one matrix to the next; 0 gives
/// every product the same A, B or C.
struct gemm_batch {
  int count = 1;        ///< Products.
  size_t a_stride = 0;  ///< Between the matrices of A.
  size_t b_stride = 0;  ///< Of B.
  size_t c_stride = 0;  ///< Of C.
  size_t d_stride = 0;  ///< Of D, whose matrices must not overlap.
};

/// How `float` operands are multiplied.
enum class gemm_precision : uint8_t {
  /// As exactly as a loop of `float` does, or better.
  full,
  /// As three products of `xfloat32_t` parts, where the GPU has those and the call has an alpha.
  three_xf32
};

/// The last argument of `gemm`. A stream converts to it.
struct gemm_options : call_options {
  gemm_batch batch;                                 ///< One product, by default.
  gemm_precision precision = gemm_precision::full;  ///< For `float` operands.

  /// For tuning: an index into the table of tile shapes, or -1 to let the GEMM choose.
  int shape = -1;
  /// For tuning: the rows of tiles that are worked on together, or 0 to let it choose.
  int band = 0;
  /// For tuning: how many workgroups share each tile's K, at most 1024; 0 to let it choose.
  int splits = 0;

  gemm_options() = default;
  /// So that a stream can be passed where options are wanted.
  gemm_options(hipStream_t on) : call_options{on} {}
  /// The same for the null stream.
  gemm_options(decltype(nullptr)) {}
};

/// Alpha or beta: a number of any type, which is not narrowed on its way in.
class gemm_scalar {
 public:
  /// From any number.
  template <class Number>
  gemm_scalar(const Number& number) {
    if constexpr (detail::format_of<Number> == detail::format::none) {
      value_ = static_cast<double>(number);
    } else {
      value_ = wavemma::convert<double>(number);
    }
  }

  /// That number.
  [[nodiscard]] double value() const { return value_; }

 private:
  double value_ = 0;
};

/// In a transform or an epilogue, `using shapes = gemm_shape_list<...>` names the tile shapes to
/// compile for it. Shape 0 is always among them.
template <int... Shapes>
struct gemm_shape_list {
  /// A bit for each.
  static constexpr unsigned long long bits = detail::bit_for_each<0, Shapes...>;
};

/// Every shape: the fastest on all sizes, and the slowest to compile.
struct every_gemm_shape {
  static constexpr unsigned long long bits = ~0ULL;  ///< A bit for each.
};

}  // namespace wavemma
