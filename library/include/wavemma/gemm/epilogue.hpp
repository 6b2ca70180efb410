// What the GEMM does with its sums.
#pragma once

#include <wavemma/gemm/options.hpp>
#include <wavemma/gemm/shapes.hpp>
#include <wavemma/support/functor.hpp>
#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

/// The type in which sums are scaled: D's kind of number, and wide enough for both.
template <class Sum, class Out, format S = format_of<Sum>, format O = format_of<Out>>
using scalar_for = conditional<
    !is_float(S) && !is_float(O), int32_t,
    conditional<S == format::f64 || O == format::f64 || (!is_float(O) && sizeof(Out) >= 4), double,
                float>>;

/// sums = alpha * sums + beta * C. Integers are computed exactly, and then saturate.
template <class Scalar, class Out, class Shapes>
struct scale_and_add {
  using shapes = Shapes;
  static constexpr bool is_elementwise = true;
  Scalar alpha;
  Scalar beta;
  matrix_batch<const Out> c;

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& sums, int row, int col, int batch) const {
    // An integer product must not saturate before C is added. Any other is scaled first.
    constexpr bool integers = is_same<Scalar, int32_t>;
    if (alpha != 1 && !(integers && beta != 0)) sums *= alpha;
    if (opaque(beta != 0)) {
      using exact = conditional<integers, wide_int, Scalar>;
      wavemma::combine_matrix_sync(sums, c.from(row, col, batch),
                                   [a = integers ? alpha : 1, b = beta](exact x, exact y)
                                       WAVEMMA_LAMBDA { return (a * x) + (b * y); });
    }
  }
};

/// The fragment that a transform works on.
template <class Transform, class Part>
struct transformed : type_is<Part> {};
template <class Scalar, class Out, class Shapes, class Part>
struct transformed<scale_and_add<Scalar, Out, Shapes>, Part>
    : type_is<with_format<Part, format_of<Scalar>>> {};

// A function of its own, so that each is reported once and not for each tile shape.
template <class Functor, bool Returns, bool ChangesCopy>
WAVEMMA_DEVICE void check_functor() {
  static_assert(!Returns,
                "gemm: what a transform returns is not used, nor what an epilogue does. Take the "
                "sums by reference, assign to them or store them, and return nothing.");
  static_assert(Returns || !ChangesCopy,
                "gemm: the transform takes its sums by value, so its work would be lost. Take "
                "them by reference.");
}

template <class Functor, class Part>
inline constexpr bool returns_a_value =
    !is_same<decltype(declared<const Functor&>()(declared<Part&>(), 0, 0, 0)), void>;

/// An epilogue that changes the sums in place, and leaves the store to the GEMM.
template <class Transform, class Out>
struct then_stored {
  Transform transform;
  tile_sink<Out> d;
  /// The row of the whole result at which `d` starts.
  int first_row;

  template <class Writer, class Part>
  WAVEMMA_DEVICE void store(Writer& writer, Part& sums, int row, int col, int batch) const {
    using wanted = typename transformed<Transform, Part>::type;
    if constexpr (is_same<wanted, Part>) {
      detail::check_functor<Transform, returns_a_value<Transform, Part>,
                            takes_copy<Transform, Part, int, int, int>>();
      WAVEMMA_INLINED transform(sums, first_row + row, col, batch);
      writer.store(d, sums, row, col, batch);
    } else {
      auto converted = wavemma::fragment_cast<wanted>(sums);
      store(writer, converted, row, col, batch);
    }
  }
};

template <class Epilogue, class = void>
inline constexpr shape_set shapes_of = usual_shapes;
template <class Epilogue>
inline constexpr shape_set shapes_of<Epilogue, decltype(void(Epilogue::shapes::bits))> =
    Epilogue::shapes::bits;
template <class Transform, class Out>
inline constexpr shape_set shapes_of<then_stored<Transform, Out>, void> = shapes_of<Transform>;

/// A user's functor may read sums past the edge, as in a sum of each column.
template <class Epilogue, class = void>
inline constexpr bool discards_edges = false;
template <class Transform, class Out>
inline constexpr bool
    discards_edges<then_stored<Transform, Out>, decltype(void(Transform::is_elementwise))> =
        Transform::is_elementwise;

/// The element of an epilogue's `tile_sink d`, if it has one, and a `store` that takes a writer.
template <class Epilogue>
struct sunk_by : type_is<void> {};
template <class Transform, class Out>
struct sunk_by<then_stored<Transform, Out>> : type_is<Out> {};

/// Stands for a `tile_writer` where an epilogue stores for itself.
struct no_writer {
  using storage = nothing;
  static constexpr bool uses_tma = false;
  WAVEMMA_DEVICE explicit no_writer(storage& /*memory*/) {}
};

template <class Epilogue>
inline constexpr bool has_sink = !is_same<typename sunk_by<Epilogue>::type, void>;

template <class Epilogue, int Threads, int Buffers>
using writer_for = conditional<
    has_sink<Epilogue>,
    tile_writer<Buffers == 0 ? 0 : Threads, typename sunk_by<Epilogue>::type, greater(Buffers, 1)>,
    no_writer>;

/// TMA stores strips of 16 rows, and one at a time leaves a transform more registers.
template <class Writer, class Part>
inline constexpr bool stores_strips =
    plain<Writer>::uses_tma && Part::num_rows > 16 && Part::num_cols % 64 == 0;

/// For one wave, whose part starts inside a result of `rows` rows.
template <class Epilogue, class Writer, class Part>
WAVEMMA_DEVICE void run_epilogue(const Epilogue& epilogue, [[maybe_unused]] Writer& writer,
                                 Part& sums, int row, int col, int batch,
                                 [[maybe_unused]] int rows) {
  if constexpr (stores_strips<Writer, Part>) {
    using strip_type = fragment<accumulator, 16, Part::num_cols, 16, typename Part::element_type>;
    detail::unrolled<Part::num_rows / 16>([&](int i) WAVEMMA_LAMBDA {
      auto strip = detail::part_of<strip_type>(sums, {16 * i, 0});
      if (row + (16 * i) < rows) epilogue.store(writer, strip, row + (16 * i), col, batch);
    });
  } else if constexpr (has_sink<Epilogue>) {
    epilogue.store(writer, sums, row, col, batch);
  } else {
    detail::check_functor<Epilogue, returns_a_value<Epilogue, Part>, false>();
    WAVEMMA_INLINED epilogue(sums, row, col, batch);
  }
}

}  // namespace wavemma::detail
