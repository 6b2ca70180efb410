// The GEMM in the MX formats, where every 32 elements along K share a power of two.
#pragma once

#include <wavemma/gemm/variants/launch.hpp>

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

/// An operand as matrices of bytes.
template <class T>
struct mx_source {
  using stored = conditional<is_packed(format_of<T>), uint8_t, T>;
  static constexpr int per_byte = 8 / bits_of(format_of<T>);
  matrix_batch<const stored> bytes;
  matrix_view<const scale8_t> scales;

  mx_source(const char* name, const mx_matrix<T>& given, variant_verdict& checks)
      : bytes(checks.input(name, matrix_view(static_cast<const stored*>(given.data), given.lines,
                                             given.k / per_byte))),
        scales(given.scales, given.lines, given.k / 32) {
    if (given.lines != 0) checks.require_array("A matrix's scales", given.scales);
  }
};

template <class A, class B>
struct mx_variant : unprepared {
  static constexpr uint32_t traits = shape_trait::for_mx;
  static constexpr shape_set shapes = shapes_with(traits);
  static constexpr format in = format::e4m3;
  static constexpr bool strided_b = false;
  static constexpr bool pairs = false;

  mx_source<A> a;
  mx_source<B> b;

  template <int Shape, bool Discards, class Base = variant_config<Shape, float8_t, traits>>
  struct config : Base {
    using source_a = mx_source<A>;
    using source_b = mx_source<B>;
    /// A tile's rows have 16 bytes, so it has the scales of this many steps.
    static constexpr int span = 16 * 32 / Base::k;
    using stream =
        tile_stream<Base::threads, Base::stages,
                    shared_tile<typename source_a::stored, Base::m, Base::k / source_a::per_byte>,
                    shared_tile<typename source_b::stored, Base::n, Base::k / source_b::per_byte>,
                    shared_tile<scale8_t, Base::m, 16>, shared_tile<scale8_t, Base::n, 16>>;

    static source_a first_of(const mx_variant& all, bool /*shared*/) { return all.a; }
    static source_b second_of(const mx_variant& all, bool /*shared*/) { return all.b; }

    template <class Push>
    WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                         const job& j, int step) {
      push(a.bytes.from(j.row, step * Base::k / source_a::per_byte, 0),
           b.bytes.from(j.col, step * Base::k / source_b::per_byte, 0),
           a.scales.from(j.row, step / span * 16), b.scales.from(j.col, step / span * 16));
    }

    /// The waves stand in two columns.
    class product {
      static constexpr int m = 2 * Base::m * lane_count / Base::threads;
      static constexpr int n = Base::n / 2;

     public:
      template <class Stages>
      WAVEMMA_DEVICE void add(Stages& stages, const source_a& /*a*/, const source_b& /*b*/,
                              const job& /*j*/, int step) {
        fragment<matrix_a, m, n, Base::k, A> from_a;
        fragment<matrix_b, m, n, Base::k, B> from_b;
        block_scales<decltype(from_a)> of_a;
        block_scales<decltype(from_b)> of_b;
        wavemma::load_matrix_sync(of_a, stages.template tile<2>().block(wave_ / 2, step % span));
        wavemma::load_matrix_sync(
            of_b, stages.template tile<3>().transposed().block(step % span, wave_ % 2));
        wavemma::load_matrix_sync(from_a, stages.template tile<0>().block(wave_ / 2, 0));
        wavemma::load_matrix_sync(from_b,
                                  stages.template tile<1>().transposed().block(0, wave_ % 2));
        wavemma::mma_sync(sums_, from_a, of_a, from_b, of_b, sums_);
      }
      WAVEMMA_DEVICE auto& wait() { return sums_; }
      [[nodiscard]] WAVEMMA_DEVICE int row() const { return wave_ / 2 * m; }
      [[nodiscard]] WAVEMMA_DEVICE int col() const { return wave_ % 2 * n; }

     private:
      fragment<accumulator, m, n, Base::k, float> sums_{};
      int wave_ = wave_id();
    };
  };
};

WAVEMMA_END_MODE
}  // namespace detail
}  // namespace wavemma
