// Adds up a low tile whose K is sliced among the waves of a workgroup, or of a whole cluster. The
// slices meet in shared memory, which is much quicker than a `join`.
#pragma once

#include <wavemma/gemm/shapes.hpp>
#include <wavemma/gemm/variants/placed_block.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// Each wave adds up one part of its workgroup's slices, and sends it to the workgroup that owns
/// the part. `Sums` is the transpose of a wave's slice. A kernel can use this only once.
template <class Shape, class Sums>
class sliced_sums {
  static constexpr slicing cuts{Shape::shape};
  static constexpr int waves = Shape::threads / lane_count;
  static constexpr int down = Shape::m / cuts.height;
  using layers_type = shared_tile<float, Shape::m * cuts.layers, Shape::n>;
  using turned_type = shared_tile<float, Shape::n, Shape::m * cuts.layers, col_major>;
  /// A part travels in the order of its registers, four of a lane's at a time.
  using quad = array<uint32_t, 4>;
  static constexpr int quads = cuts.height * slicing::width / (4 * lane_count);

 public:
  using total_type = fragment<accumulator, cuts.height, slicing::width, 128, float>;

  struct storage {
    turned_type layers;
    quad inbox[cuts.messages() * quads * lane_count];
    mbarrier full[cuts.parts];
  };

  /// Before a barrier for the whole cluster, which publishes it.
  WAVEMMA_DEVICE static void set_up(storage& memory) {
    if (uniform_wave_index() != waves - 1 || !is_elected()) return;
    detail::unrolled<cuts.parts>([&](int i) WAVEMMA_LAMBDA { detail::set_up(memory.full[i], 1); });
  }

  /// For the wave's `place`, in a tile of which the result has `size`. Make it before the first
  /// wait, as nothing would hide this work at the end.
  WAVEMMA_DEVICE sliced_sums(storage& memory, [[maybe_unused]] const divisor& members, coord place,
                             coord size)
      : memory_(&memory), slice_(place), part_({wave_ % down, wave_ / down}) {
    int task = 0;
    if constexpr (has_tma) {
      const int others = members.value() - 1;
      const int turn = members.divide(wave_);
      const int owner = wave_ - (turn * members.value());
      const int rank = cluster_rank();
      const int message = (turn * others) + (owner == rank ? 0 : rank - (rank > owner ? 1 : 0));
      first_quad_ = worked_out((message * quads * lane_count) + lane_index());
      task = owner == rank ? others : ~owner;
    }
    const bool is_inside = wave_ < cuts.parts && part().row < size.row && part().col < size.col;
    task_ = static_cast<int>(worked_out(is_inside ? task : idle));
    if constexpr (has_tma) {
      if (task_ > 0 && is_elected())
        arrive_expecting(memory.full[wave_], task_ * quads * lane_count * sizeof(quad));
    }
  }

  /// Where the wave's part is in the tile.
  [[nodiscard]] WAVEMMA_DEVICE coord part() const {
    return {wave_ % down * cuts.height, wave_ / down * slicing::width};
  }

  /// Calls `use` with the total of each part that reaches into the result, in one wave of the
  /// cluster.
  template <class Stages, class Use>
  WAVEMMA_DEVICE void add_up([[maybe_unused]] Stages& stages, const Sums& sums, Use use) const {
    const check::call call("the sum of a tile's slices", call_site::here());
    slice_.store(memory_->layers, sums);
    if constexpr (has_tma) {
      workers_barrier(Shape::threads, call_site::here());
    } else {
      stages.synchronize();
    }
    if (cuts.parts < waves && wave_ >= cuts.parts) return;
    total_type total = sum_of(make_sequence<cuts.layers>{});
    if constexpr (has_tma) {
      if (task_ == 1) {
        receive<1>(total);
      } else if (task_ > 1) {
        receive<cuts.members - 1>(total);
      } else if (task_ < 0 && task_ != idle) {
        send(total);
      }
    }
    if (task_ >= 0) use(total);
  }

 private:
  static constexpr int idle = -100;

  template <int Layer>
  [[nodiscard]] WAVEMMA_DEVICE total_type layer() const {
    total_type sums;
    part_.template load<Layer * down>(sums, memory_->layers.transposed());
    return sums;
  }
  template <int... Layer>
  [[nodiscard]] WAVEMMA_DEVICE total_type sum_of(sequence<Layer...> /*all*/) const {
    return (... + layer<Layer>());
  }

  [[nodiscard]] WAVEMMA_DEVICE quad* in_inbox(int other, int i) const {
    return &memory_->inbox[first_quad_] + (((other * quads) + i) * lane_count);
  }

  WAVEMMA_DEVICE void send(const total_type& total) const {
    const auto words = detail::bit_cast<array<quad, quads>>(detail::values_of(total));
    detail::unrolled<quads>([&](int i) WAVEMMA_LAMBDA {
      detail::send_words(in_inbox(0, i), &words[i][0], memory_->full[wave_], ~task_);
    });
  }

  /// It adds in the order of the ranks, so the bits do not depend on who is first.
  template <int Most>
  WAVEMMA_DEVICE void receive(total_type& total) const {
    wait_for_phase(memory_->full[wave_], 0);
    detail::unrolled<Most>([&](int other) WAVEMMA_LAMBDA {
      detail::unrolled<quads>([&](int i) WAVEMMA_LAMBDA {
        array<float, 4> sums{};
        if (other == 0 || other < task_) {
          check::touch(in_inbox(other, i), sizeof(quad), (other * quads) + i, check::access::read);
          sums = detail::read_aligned<array<float, 4>>(in_inbox(other, i));
        }
        detail::unrolled<4>([&](int j) WAVEMMA_LAMBDA { total.x[(4 * i) + j] += sums[j]; });
      });
    });
  }

  storage* memory_;
  int wave_ = uniform_wave_index();
  placed_block<Sums, turned_type> slice_;
  placed_block<total_type, layers_type> part_;
  /// How many shares of its part the wave receives, or the complement of the rank that it sends its
  /// own to, or `idle`.
  int task_ = idle;
  uint32_t first_quad_ = 0;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
