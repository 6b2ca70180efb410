// What the GEMM does with its sums.
#pragma once

#include <wavemma/wavemma.hpp>

namespace wavemma::detail {

/// D = alpha * sums + beta * C. Integers are computed exactly, and then saturate.
template <class Sum, class Out>
struct scale_and_add {
  Sum alpha;
  Sum beta;
  matrix_view<const Out> c;
  size_t c_stride;
  tile_sink<Out> d;
};

/// Runs an epilogue for one wave, with whatever shared memory that takes.
template <class Epilogue, int Threads, bool Overlapped>
struct epilogue_runner {
  struct storage {};

  WAVEMMA_DEVICE epilogue_runner(const Epilogue& /*epilogue*/, storage& /*memory*/) {}

  template <class Part>
  WAVEMMA_DEVICE void run(const Epilogue& epilogue, Part& sums, int row, int col, int batch) {
    epilogue(sums, row, col, batch);
  }
};

template <class Sum, class Out, int Threads, bool Overlapped>
struct epilogue_runner<scale_and_add<Sum, Out>, Threads, Overlapped> {
  // Only a workgroup that goes on to another tile has a use for a writer's memory.
  using writer_type = tile_writer<Overlapped ? Threads : 0, Out>;
  using storage = typename writer_type::storage;

  WAVEMMA_DEVICE epilogue_runner(const scale_and_add<Sum, Out>& with, storage& memory)
      : writer(memory) {
    with.d.prefetch();
  }

  template <class Part>
  WAVEMMA_DEVICE void run(const scale_and_add<Sum, Out>& with, Part& sums, int row, int col,
                          int batch) {
    // An integer product must not saturate before C is added. Any other is scaled first.
    constexpr bool integers = is_same<Sum, int32_t>;
    const Sum alpha = integers ? with.alpha : 1;
    const Sum beta = with.beta;
    if (with.alpha != 1 && !(integers && beta != 0)) sums *= with.alpha;
    if (opaque(beta != 0)) {
      auto old = with.c.from(row, col);
      old.data += batch * with.c_stride;
      using exact = conditional<integers, wide_int, Sum>;
      combine_matrix_sync(
          sums, old, [=](exact x, exact y) WAVEMMA_LAMBDA { return (alpha * x) + (beta * y); });
    }
    writer.store(with.d, sums, row, col, batch);
  }

  writer_type writer;
};

}  // namespace wavemma::detail
