// The GEMM in the MX formats, where every 32 elements along K share a power of two.
#pragma once

#include <wavemma/gemm/variants/ordered_mx.hpp>

namespace wavemma {

/// The rows of A, or the columns of B, of `float8_t`, `bfloat8_t` or `float4_t`, in device memory.
template <class T>
struct mx_matrix {
  const void* data = nullptr;        ///< `lines` x `k`, packed from bit 0 up, with no gaps.
  const scale8_t* scales = nullptr;  ///< `lines` x `k` / 32, with no gaps.
  int lines = 0;                     ///< Rows of A, or columns of B.
  int k = 0;                         ///< A multiple of 32.
};

namespace detail {
WAVEMMA_BEGIN_MODE

/// An operand as a matrix of bytes, for steps of K.
template <class T, int K>
struct mx_source {
  using stored = conditional<is_packed(format_of<T>), uint8_t, T>;
  static constexpr int per_byte = 8 / bits_of(format_of<T>);
  template <int Lines>
  using tile = filled_in_runs<shared_tile<stored, Lines, K / per_byte>>;
  matrix_batch<const stored> bytes;
  mx_scales scales;

  mx_source(const char* name, const char* scales_name, const mx_matrix<T>& given,
            variant_verdict& checks)
      : bytes(checks.input(name, matrix_view(static_cast<const stored*>(given.data), given.lines,
                                             given.k / per_byte))),
        scales{{given.scales, given.lines, given.k / 32}, ceil_div(given.k, K)} {
    checks.require(given.k <= 1 << 22, "K", "must be at most 2^22.");
    checks.unaligned_input(scales_name, scales.given);
  }

  [[nodiscard]] size_t ordered_bytes() const {
    return size_t{K / 32} * scales.lines() * scales.steps;
  }
  [[nodiscard]] WAVEMMA_DEVICE auto from(int line, int step) const {
    return bytes.from(line, step * (K / per_byte), 0);
  }
};

/// The waves stand in two columns. A stage's scales are its third and fourth tiles, which have 16
/// of each line's.
template <class Shape, class A, class B, int K>
class staged_mx_product {
  static constexpr int m = 2 * Shape::m * lane_count / Shape::threads;
  static constexpr int n = Shape::n / 2;

 public:
  template <class Stages, class SourceA, class SourceB>
  WAVEMMA_DEVICE void add(Stages& stages, const SourceA& /*a*/, const SourceB& /*b*/,
                          const job& /*j*/, int step) {
    // Longer parts would spill where the formats must be converted.
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < K / 128; ++i) {
      fragment<matrix_a, m, n, 128, A> from_a;
      fragment<matrix_b, m, n, 128, B> from_b;
      block_scales<decltype(from_a)> of_a;
      block_scales<decltype(from_b)> of_b;
      const int place = ((step * (K / 128)) + i) % 4;
      wavemma::load_matrix_sync(of_a, stages.template tile<2>().block(wave_ / 2, place));
      wavemma::load_matrix_sync(of_b,
                                stages.template tile<3>().transposed().block(place, wave_ % 2));
      wavemma::load_matrix_sync(from_a, stages.template tile<0>().block(wave_ / 2, i));
      wavemma::load_matrix_sync(from_b, stages.template tile<1>().transposed().block(i, wave_ % 2));
      wavemma::mma_sync(sums_, from_a, of_a, from_b, of_b, sums_);
    }
  }
  WAVEMMA_DEVICE auto& wait() { return sums_; }
  [[nodiscard]] WAVEMMA_DEVICE int row() const { return wave_ / 2 * m; }
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return wave_ % 2 * n; }

 private:
  fragment<accumulator, m, n, 128, float> sums_{};
  int wave_ = wave_id();
};

template <class A, class B>
struct mx_variant {
  static constexpr uint32_t traits = shape_trait::for_mx;
  static constexpr shape_set shapes = shapes_with(traits);
  static constexpr shape_set always_prepared = shapes & shapes_with(shape_trait::staggered);
  /// The wider operand decides how long a step is.
  static constexpr format in =
      is_packed(format_of<A>) && is_packed(format_of<B>) ? format::e2m1 : format::e4m3;
  static constexpr int length = 128 * 8 / bits_of(in);
  static constexpr bool strided_b = false;
  static constexpr bool pairs = false;
  using part_a = mx_part<matrix_a, A, length>;
  using part_b = mx_part<matrix_b, B, length>;

  mx_source<A, length> a;
  mx_source<B, length> b;

  [[nodiscard]] size_t bytes_to_prepare(const gemm_shape& shape) const {
    return shape.has(shape_trait::staggered) ? a.ordered_bytes() + b.ordered_bytes() : 0;
  }
  hipError_t prepare(char* memory, hipStream_t stream) {
    a.scales.ordered = memory;
    b.scales.ordered = memory + a.ordered_bytes();
    const int waves = waves_to_order<part_a>(a.scales) + waves_to_order<part_b>(b.scales);
    return detail::launch_kernel(order_mx_kernel<A, B, length>,
                                 {waves, 64, size_t{part_b::lines} * mx_run, stream}, a.scales,
                                 b.scales);
  }

  template <int Shape, bool Discards, class Base = variant_config<Shape, float8_t, traits>>
  struct config : Base {
    static_assert(Base::k == 128);
    static constexpr bool ordered = (always_prepared >> Shape & 1U) != 0;
    using source_a = mx_source<A, length>;
    using source_b = mx_source<B, length>;
    /// A tile's rows have 16 bytes, so it has the scales of this many steps.
    static constexpr int span = 16 * 32 / length;
    template <class... Scales>
    using stream_with =
        tile_stream<Base::threads, Base::stages, typename source_a::template tile<Base::m>,
                    typename source_b::template tile<Base::n>, Scales...>;
    using stream = conditional<
        ordered, stream_with<>,
        stream_with<shared_tile<scale8_t, Base::m, 16>, shared_tile<scale8_t, Base::n, 16>>>;
    using product = conditional<ordered, ordered_mx_product<part_a, part_b>,
                                staged_mx_product<Base, A, B, length>>;

    static source_a first_of(const mx_variant& all, bool /*shared*/) { return all.a; }
    static source_b second_of(const mx_variant& all, bool /*shared*/) { return all.b; }

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      if constexpr (ordered) {
        push(a.from(j.row, step), b.from(j.col, step));
      } else {
        push(a.from(j.row, step), b.from(j.col, step), a.scales.given.from(j.row, step / span * 16),
             b.scales.given.from(j.col, step / span * 16));
      }
    }

    template <class Stages>
    WAVEMMA_DEVICE static void add_job(product& sums, Stages& stages, const source_a& a,
                                       const source_b& b, const job& j) {
      if constexpr (ordered) sums.find_scales(a.scales, b.scales, j);
      Base::add_job(sums, stages, a, b, j);
    }
  };
};

WAVEMMA_END_MODE
}  // namespace detail
}  // namespace wavemma
