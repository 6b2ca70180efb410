// The config for 4-bit weights whose large tiles would fill only half of the GPU. Two workgroups, a
// cluster, each take half of a tile's K. They then swap half of their sums through shared memory,
// which is quicker than a `join`, and each stores half of the rows.
#pragma once

#include <wavemma/gemm/variants/clustered_schedule.hpp>
#include <wavemma/gemm/variants/launch.hpp>
#include <wavemma/gemm/variants/turning_writer.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// A `turning_writer` for a tile of which the other workgroup has a share. It serves one tile.
template <class Shape, class T>
class swapping_writer {
  static constexpr int half = Shape::m / 2;
  using half_writer = turning_writer<half, Shape::n, Shape::buffers, T>;
  using half_type = fragment<accumulator, 16, half, 16, float>;
  static constexpr int waves = Shape::n / 16;
  static constexpr int quads = half / 8;
  using quad = array<float, 4>;

 public:
  struct storage {
    union {
      quad inbox[waves][quads][lane_count];
      typename half_writer::storage turned;
    };
    mbarrier full[waves];
  };

  static void fit(tile_sink<T>& to) { half_writer::fit(to); }

  /// Before a barrier for the whole cluster, which publishes it.
  WAVEMMA_DEVICE static void set_up(storage& memory) {
    const int wave = uniform_wave_index();
    if (wave < waves && is_elected()) detail::set_up(memory.full[wave], 1);
  }

  WAVEMMA_DEVICE explicit swapping_writer(storage& memory)
      : memory_(&detail::at_kept_address(memory)), half_(memory.turned) {
    const int wave = uniform_wave_index();
    if (is_elected()) arrive_expecting(memory.full[wave], sizeof(memory.inbox[0]));
  }

  template <class Epilogue, class Sums>
  WAVEMMA_DEVICE void store_tile(const Epilogue& epilogue, const Sums& sums, job j,
                                 bool has_total) const {
    const int rank = cluster_rank();
    const auto upper = detail::part_of<half_type>(sums, {0, 0});
    const auto lower = detail::part_of<half_type>(sums, {0, half});
    const auto pick = [rank](float first, float second)
                          WAVEMMA_LAMBDA { return rank == 0 ? first : second; };
    half_type kept = wavemma::map_elements(pick, upper, lower);
    swap_and_add(kept, wavemma::map_elements(pick, lower, upper), rank ^ 1);
    j.row += rank * half;
    // It starts with a barrier, so all have read their inbox by then.
    half_.store_tile(epilogue, kept, j, has_total);
  }

 private:
  WAVEMMA_DEVICE void swap_and_add(half_type& kept, const half_type& given, int other) const {
    const check::call call("the sum of a tile's halves", call_site::here());
    const int wave = uniform_wave_index();
    const auto place = [&](int i) WAVEMMA_LAMBDA { return &memory_->inbox[wave][i][lane_index()]; };
    const auto words = detail::bit_cast<array<uint32_t, 4 * quads>>(detail::values_of(given));
    detail::unrolled<quads>([&](int i) WAVEMMA_LAMBDA {
      detail::send_words(place(i), &words[4 * i], memory_->full[wave], other);
    });
    wait_for_phase(memory_->full[wave], 0);
    detail::unrolled<quads>([&](int i) WAVEMMA_LAMBDA {
      check::touch(place(i), sizeof(quad), i, check::access::read);
      const auto share = detail::read_aligned<quad>(place(i));
      detail::unrolled<4>([&](int e) WAVEMMA_LAMBDA { kept.x[(4 * i) + e] += share[e]; });
    });
  }

  storage* memory_;
  half_writer half_;
};

template <class Unpacking, class Variant>
struct paired_weights : Unpacking {
  using schedule_type = clustered_schedule<Unpacking, 2>;
  using jobs = scheduled<schedule_type>;
  template <class D>
  using writer = swapping_writer<Unpacking, D>;

  static jobs jobs_for(const Variant& /*all*/, const gemm_jobs& dense,
                       const dense_settings& settings) {
    return {schedule_type(settings), dense.shares, dense.size};
  }

  template <class A, class B, class Epilogue>
  WAVEMMA_DEVICE static void run(const A& a, const B& b, const jobs& all,
                                 const Epilogue& epilogue) {
    gemm_writer<paired_weights, Epilogue>::set_up(
        wavemma::dynamic_shared<gemm_memory<paired_weights, Epilogue>>());
    cluster_barrier();
    job own = all.schedule.own_job();
    own.shares = 1;
    detail::run_gemm<paired_weights>(a, b, single_job(own), all, epilogue);
  }
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
