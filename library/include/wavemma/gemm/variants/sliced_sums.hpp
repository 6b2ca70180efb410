// Adds up a low tile whose K is sliced among the waves of a workgroup, or of a whole cluster. The
// slices meet in shared memory, which is much quicker than a `join`.
#pragma once

#include <wavemma/gemm/shapes.hpp>
#include <wavemma/wavemma.hpp>

namespace wavemma::detail {
WAVEMMA_BEGIN_MODE

/// The tile's columns are cut into at most four parts, and one wave of the cluster adds up each, in
/// the order of K. `Sums` is the transpose of a wave's slice. A kernel can use this only once.
template <class Shape, class Sums>
class sliced_sums {
  static constexpr slicing cuts{Shape::shape};
  static constexpr int width = cuts.width;
  static constexpr int parts = cuts.parts;
  using runs = widest_access<transposed_layout<typename traits_of<Sums>::order>, float>;
  using slots_type = shared_tile<float, Shape::m * cuts.slices * cuts.room, width>;

 public:
  using total_type = fragment<accumulator, Shape::m, width, 128, float>;

  struct storage {
    slots_type slots;
    mbarrier full;
  };

  /// Before the stream starts, whose first barrier publishes it.
  WAVEMMA_DEVICE static void set_up([[maybe_unused]] storage& memory) {
    if constexpr (has_tma) {
      if (members() == 1 || thread_index() != 0) return;
      const int own = clamp(parts - (rank() << shift()), 0, 1 << shift());
      detail::set_up(memory.full, 1);
      arrive_expecting(memory.full, own * members() * cuts.slices * Shape::m * width * 4);
    }
  }

  /// For the wave's `slice` of the columns from `first` on. Make it while the first copy is on its
  /// way, as nothing would hide this work at the end.
  WAVEMMA_DEVICE sliced_sums(storage& memory, int slice, int first)
      : memory_(&detail::at_kept_address(memory)) {
    const int wave = uniform_wave_index();
    const int part = (rank() << shift()) + wave;
    col_ = wave >> shift() == 0 && part < parts ? part * width : nowhere;
    first_slot_ = wave * members() * cuts.slices;
    detail::unrolled<runs::offsets::size>([&](int i) WAVEMMA_LAMBDA {
      const coord at = runs::lanes::at(lane_index()) + runs::offsets::at(i);
      const uint32_t col = first + at.col;
      owners_[i] = col / width >> shift();
      const uint32_t share = (((col / width) - (owners_[i] << shift())) * members()) + rank();
      offsets_[i] = tile_access::addresses<slots_type>::in_panel(
          {static_cast<int>(((share * cuts.slices) + slice) * Shape::m) + at.row,
           static_cast<int>(col % width)});
      detail::pin(offsets_[i]);
    });
  }

  /// The total of the part at `col()`.
  template <class Stages>
  WAVEMMA_DEVICE total_type add_up(Stages& stages, const Sums& sums) const {
    storage& memory = *memory_;
    const check::call call("the sum of a tile's slices", call_site::here());
    const auto for_each_run = [&](auto put) WAVEMMA_LAMBDA {
      detail::unrolled<runs::offsets::size>([&](int i) WAVEMMA_LAMBDA {
        put(reinterpret_cast<char*>(&memory.slots) + offsets_[i], owners_[i],
            detail::take_run<runs, float>(detail::values_of(sums), i));
      });
    };
    if (members() == 1) {
      for_each_run([](char* to, uint32_t /*owner*/, const auto& run)
                       WAVEMMA_LAMBDA { detail::write_aligned(to, run); });
      stages.synchronize();
    } else if constexpr (has_tma) {
      for_each_run([&](char* to, uint32_t owner, const auto& run) WAVEMMA_LAMBDA {
        detail::send_words<runs::width>(to, &run[0], memory.full, static_cast<int>(owner));
      });
      if (col_ != nowhere) wait_for_phase(memory.full, 0);
    }
    total_type total{};
    if (col_ == nowhere) return total;
    WAVEMMA_NO_UNROLL
    for (int share = 0; share < members(); ++share) {
      detail::unrolled<cuts.slices>([&](int i) WAVEMMA_LAMBDA {
        total_type other;
        wavemma::load_matrix_sync(other,
                                  memory.slots.block(first_slot_ + (share * cuts.slices) + i, 0));
        total += other;
      });
    }
    return total;
  }

  /// Past any result, in a wave that has no total.
  [[nodiscard]] WAVEMMA_DEVICE int col() const { return col_; }

 private:
  static constexpr int nowhere = 1 << 30;

  WAVEMMA_DEVICE static int members() {
    if constexpr (has_tma) return cluster_size();
    return 1;
  }
  WAVEMMA_DEVICE static int rank() {
    if constexpr (has_tma) return cluster_rank();
    return 0;
  }
  WAVEMMA_DEVICE static int shift() {
    constexpr slicing own = cuts;
    return own.shift(members());
  }

  storage* memory_;
  int col_ = nowhere;
  int first_slot_ = 0;
  array<uint32_t, runs::offsets::size> owners_;
  array<uint32_t, runs::offsets::size> offsets_;
};

WAVEMMA_END_MODE
}  // namespace wavemma::detail
