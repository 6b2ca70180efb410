// The GEMM's kernel: one source for all targets and shapes.
#pragma once

#include <wavemma/gemm/epilogue.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

template <class Schedule>
struct scheduled {
  Schedule schedule;
  join_memory shares;
  /// The size of each result.
  bounds size;
};
using gemm_jobs = scheduled<dense_schedule>;

/// Whether a product takes a job's steps all at once, and not one by one.
template <class Product>
inline constexpr bool has_own_loop = false;

/// A row of the table of shapes, for elements of type T. See `has_shape` for the other arguments.
template <int Shape, class T, bool StridedB, uint32_t Variant = 0>
struct shape_config {
  static constexpr gemm_shape shape = shape_table::rows[Shape];
  static constexpr int threads = shape.threads;
  /// The stages that a step of the schedule takes.
  static constexpr int pushes = shape.has(shape_trait::two_pushes) ? 2 : 1;
  static constexpr int stages = shape.stages * pushes;
  static constexpr int per_unit = shape.per_unit;
  static constexpr int m = shape.m;
  static constexpr int n = tile_cols(shape, format_of<T>, this_target());
  static constexpr int k = shape.k_bytes / sizeof(T) / pushes;
  static constexpr bool persistent = shape.has(shape_trait::persistent);
  static constexpr pace wave_pace =
      shape.has(shape_trait::staggered) ? pace::staggered : pace::together;
  // Otherwise the copy makes K adjacent, once, and no wave has to.
  static constexpr bool keeps_layout = shape.has(shape_trait::keeps_layout) && sizeof(T) == 2;
  static constexpr bool compiled_here =
      is_device_pass &&
      has_shape(shape, this_target(), format_of<T>, keeps_layout&& StridedB, Variant);
  /// See `prefetch_start`.
  static constexpr bool starts_early = false;
  /// Whether the waves store a tile together, with the config's own `writer`.
  static constexpr bool stores_together = false;
  using jobs = gemm_jobs;

  template <class Product, class B>
  WAVEMMA_DEVICE static Product begin(const B& /*b*/, const job& /*j*/) {
    return Product();
  }

  template <class Product, class Stages, class A, class B>
  WAVEMMA_DEVICE static void add_job(Product& product, Stages& stages, const A& a, const B& b,
                                     const job& j) {
    if constexpr (has_own_loop<Product>) {
      product.add_job(stages, j.steps);
    } else {
      WAVEMMA_NO_UNROLL
      for (int left = j.steps; left > 0; left -= pushes) {
        stages.wait();
        product.add(stages, a, b, j, j.first_step + j.steps - left);
      }
    }
  }
};

/// The dense GEMM. `Discards` says that nothing uses the sums past the edge of the result.
template <int Shape, class T, class LayoutA, class LayoutB, bool Discards = false>
struct gemm_config : shape_config<Shape, T, is_same<LayoutB, row_major>> {
  using base = shape_config<Shape, T, is_same<LayoutB, row_major>>;
  using base::persistent;
  using base::shape;
  using base::stages;
  // g++ 12 does not find the name of a using-declaration from a nested class's base.
  static constexpr int threads = base::threads;
  static constexpr int m = base::m;
  static constexpr int n = base::n;
  static constexpr int k = base::k;
  static constexpr bool keeps_layout = base::keeps_layout;
  // Staggered waves hold a whole stage, which leaves no registers to transpose two operands in.
  static constexpr pace wave_pace = shape.has(shape_trait::keeps_layout) && !keeps_layout &&
                                            is_same<LayoutA, col_major> &&
                                            is_same<LayoutB, row_major>
                                        ? pace::together
                                        : base::wave_pace;
  static constexpr int buffers = shape.buffers;
  static constexpr int sharers = shape.has(shape_trait::pairs) ? 2 : 1;

  using tile_a = shared_tile<T, m, k, conditional<keeps_layout, LayoutA, row_major>>;
  using tile_b = shared_tile<T, k, n, conditional<keeps_layout, LayoutB, col_major>>;
  template <class Tile, class Layout, padding Outer>
  using source =
      conditional<persistent, tile_source<Tile, Layout, sharers, Discards ? Outer : padding::zeros>,
                  matrix_batch<const T, Layout>>;
  using source_a = source<tile_a, LayoutA, padding::any_rows>;
  using source_b = source<tile_b, LayoutB, padding::any_cols>;
  using stream =
      tile_stream<threads, stages, conditional<persistent, source_a, filled_from<tile_a, LayoutA>>,
                  conditional<persistent, source_b, filled_from<tile_b, LayoutB>>>;

  WAVEMMA_DEVICE static void prefetch(const source_a& a, const source_b& b) {
    if constexpr (persistent) {
      a.prefetch();
      b.prefetch();
    }
  }

  template <class Push>
  WAVEMMA_DEVICE static void push_step(Push push, const source_a& a, const source_b& b,
                                       const job& j, int step) {
    push(a.from(j.row, step * k, j.batch), b.from(step * k, j.col, j.batch));
  }

  using plain_product = group_product<threads, tile_a, tile_b>;
  struct product : plain_product {
    template <class Stages>
    WAVEMMA_DEVICE void add(Stages& ring, const source_a& /*a*/, const source_b& /*b*/,
                            const job& /*j*/, int /*step*/) {
      plain_product::add(ring);
    }
  };
};

template <class Config, class Epilogue, bool = Config::stores_together>
struct writer_of : type_is<writer_for<Epilogue, Config::threads, Config::buffers>> {};
template <class Config, class Epilogue>
struct writer_of<Config, Epilogue, true>
    : type_is<typename Config::template writer<typename sunk_by<Epilogue>::type>> {};
template <class Config, class Epilogue>
using gemm_writer = typename writer_of<Config, Epilogue>::type;

/// Base classes, so that an empty one takes no room.
template <class Config, class Epilogue>
struct gemm_memory : Config::stream::storage, gemm_writer<Config, Epilogue>::storage {};

/// A small workgroup finds room while the kernel ahead is ending, when memory has little to do. It
/// must not read yet, but it can have the start of its B brought into the cache.
template <int Threads, class Schedule, class PushStep>
WAVEMMA_DEVICE void prefetch_start(Schedule schedule, const PushStep& push_step, int steps) {
  const auto hint = [](const auto& /*a*/, const auto&... b)
                        WAVEMMA_LAMBDA { (detail::prefetch_rows<Threads>(b), ...); };
  if (job j; uniform_wave_index() < Threads / lane_count && schedule.next(j)) {
    WAVEMMA_NO_UNROLL
    for (int i = 0; i < lesser(j.steps, steps); ++i) push_step(hint, j, j.first_step + i);
  }
}

/// Where a few shares of a large tile end together, each has some waves that wait for the others'.
/// All the CUs then add up and store, and fewer sums go through memory.
template <class Config>
WAVEMMA_DEVICE int patience_for([[maybe_unused]] const job& j,
                                [[maybe_unused]] const typename Config::jobs& jobs) {
  if constexpr (Config::stores_together && has_tma && !Config::shape.is_clustered()) {
    const int chosen = uniform_wave_index() * j.shares / (Config::threads / lane_count);
    if (j.shares <= 4 && chosen == j.share && !jobs.schedule.cuts_evenly()) return 24;
  }
  return 0;
}

template <class Config, class Product, class Stages, class Writer, class Epilogue>
WAVEMMA_DEVICE void finish_job(Product& product, Stages& stages, Writer& writer, const job& j,
                               const typename Config::jobs& jobs, const Epilogue& epilogue) {
  auto& sums = product.wait();
  const auto finish = [&](auto&& with) WAVEMMA_LAMBDA {
    const int row = j.row + product.row();
    const int col = j.col + product.col();
    const int patience = detail::patience_for<Config>(j, jobs);
    const bool has_total = row < jobs.size.rows && col < jobs.size.cols &&
                           detail::join_after(patience, sums, j, jobs.shares);
    if constexpr (Config::stores_together) {
      with.store_tile(epilogue, sums, j, has_total);
    } else if (has_total) {
      detail::run_epilogue(epilogue, with, sums, row, col, j.batch, jobs.size.rows);
    }
  };
  stages.release();
  if constexpr (Config::persistent || !has_sink<Epilogue>) {
    finish(writer);
  } else {
    finish(stages.finish());
  }
}

template <class Config, class Schedule, class Epilogue>
WAVEMMA_DEVICE void run_gemm(const typename Config::source_a& a, const typename Config::source_b& b,
                             Schedule schedule, const typename Config::jobs& jobs,
                             const Epilogue& epilogue) {
  using stream = typename Config::stream;
  auto& memory = wavemma::dynamic_shared<gemm_memory<Config, Epilogue>>();
  const auto push_step = [&](auto push, const job& j, int step)
                             WAVEMMA_LAMBDA { Config::push_step(push, a, b, j, step); };
  // Staggered waves wait for their first stage together, so they get ready for the job before that.
  constexpr bool gets_ready = !Config::persistent && Config::wave_pace != pace::together;

  const auto work = [&](auto& stages) WAVEMMA_LAMBDA {
    gemm_writer<Config, Epilogue> writer(memory);
    if constexpr (has_sink<Epilogue> && Config::buffers != 0) epilogue.d.prefetch();
    for (job j; schedule.next(j);) {
      // A kernel that waits on idle CUs for long slows one that streams from memory by a tenth.
      if (j.steps <= 8) let_later_kernels_start();
      auto product = Config::template begin<typename Config::product>(b, j);
      if constexpr (!Config::persistent) product_access::settle(&product);
      if constexpr (gets_ready) stages.line_up();
      Config::add_job(product, stages, a, b, j);
      let_later_kernels_start();
      detail::finish_job<Config>(product, stages, writer, j, jobs, epilogue);
      // Or ptxas may think that lanes go on apart, and keep nothing in uniform registers.
      if constexpr (stream::uses_tma) wave_barrier(call_site::here());
    }
  };

  if constexpr (stream::uses_tma) Config::prefetch(a, b);
  if constexpr (stream::uses_tma && Config::starts_early)
    detail::prefetch_start<Config::threads>(schedule, push_step, 2);
  const auto feed = wavemma::feed_of(schedule, push_step);
  if constexpr (gets_ready) {
    stream::template run<Config::wave_pace, Config::per_unit>(
        memory, feed, lining_up<plain<decltype(work)>>{work});
  } else {
    stream::template run<Config::wave_pace, Config::per_unit>(memory, feed, work);
  }
}

template <class Config, class Epilogue>
__global__ void __launch_bounds__(Config::stream::block_threads,
                                  this_target().residency_bound(Config::threads, Config::per_unit))
    gemm_kernel([[maybe_unused]] const WAVEMMA_IN_PLACE typename Config::source_a a,
                [[maybe_unused]] const WAVEMMA_IN_PLACE typename Config::source_b b,
                [[maybe_unused]] const WAVEMMA_IN_PLACE typename Config::jobs jobs,
                [[maybe_unused]] const WAVEMMA_IN_PLACE Epilogue epilogue) {
  if constexpr (!Config::compiled_here) {
    trap();
  } else if constexpr (Config::shape.is_clustered()) {
    Config::run(a, b, jobs, epilogue);
  } else if constexpr (Config::persistent) {
    detail::run_gemm<Config>(a, b, jobs.schedule, jobs, epilogue);
  } else {
    job only;
    auto schedule = jobs.schedule;
    schedule.next(only);
    only.first_step *= Config::pushes;
    only.steps *= Config::pushes;
    detail::run_gemm<Config>(a, b, single_job(only), jobs, epilogue);
  }
}

WAVEMMA_END_MODE
}  // namespace wavemma::detail
