// What the GEMM does with its sums.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

/// sums = alpha * sums + beta * C. Integers are computed exactly, and then saturate.
template <class Sum, class Out>
struct scale_and_add {
  Sum alpha;
  Sum beta;
  matrix_view<const Out> c;
  size_t c_stride;

  template <class Part>
  WAVEMMA_DEVICE void operator()(Part& sums, int row, int col, int batch) const {
    // An integer product must not saturate before C is added. Any other is scaled first.
    constexpr bool integers = is_same<Sum, int32_t>;
    if (alpha != 1 && !(integers && beta != 0)) sums *= alpha;
    if (opaque(beta != 0)) {
      auto old = c.from(row, col);
      old.data += batch * c_stride;
      using exact = conditional<integers, wide_int, Sum>;
      combine_matrix_sync(sums, old,
                          [a = integers ? alpha : 1, b = beta](exact x, exact y)
                              WAVEMMA_LAMBDA { return (a * x) + (b * y); });
    }
  }
};

/// An epilogue that changes the sums in place, and leaves the store to the GEMM.
template <class Transform, class Out>
struct then_stored {
  Transform transform;
  tile_sink<Out> d;
};

// Apart from the runner, so that it is reported once and not for each tile shape.
template <class Transform, bool ReturnsSums>
WAVEMMA_DEVICE void check_transform() {
  static_assert(!ReturnsSums,
                "gemm: what a transform returns is not used. Take the sums by reference, and "
                "assign to them.");
}

/// Runs an epilogue for one wave, with whatever shared memory that takes.
template <class Epilogue, int Threads, bool Overlapped>
struct epilogue_runner {
  struct storage {};

  WAVEMMA_DEVICE epilogue_runner(const Epilogue& /*epilogue*/, storage& /*memory*/) {}

  template <class Part>
  WAVEMMA_DEVICE void run(const Epilogue& epilogue, Part& sums, int row, int col, int batch) {
    WAVEMMA_INLINED epilogue(sums, row, col, batch);
  }
};

template <class Transform, class Out, int Threads, bool Overlapped>
struct epilogue_runner<then_stored<Transform, Out>, Threads, Overlapped> {
  // Only a workgroup that goes on to another tile has a use for a writer's memory.
  using writer_type = tile_writer<Overlapped ? Threads : 0, Out>;
  using storage = typename writer_type::storage;

  WAVEMMA_DEVICE epilogue_runner(const then_stored<Transform, Out>& with, storage& memory)
      : writer(memory) {
    with.d.prefetch();
  }

  template <class Part>
  WAVEMMA_DEVICE void run(const then_stored<Transform, Out>& with, Part& sums, int row, int col,
                          int batch) {
    check_transform<Transform, is_same<decltype(with.transform(sums, row, col, batch)), Part>>();
    WAVEMMA_INLINED with.transform(sums, row, col, batch);
    writer.store(with.d, sums, row, col, batch);
  }

  writer_type writer;
};

}  // namespace wavemma::detail
