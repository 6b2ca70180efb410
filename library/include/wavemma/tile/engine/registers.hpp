// A copy that waits in registers between `start` and `deliver`, which lets it transpose.
#pragma once

#include <wavemma/tile/engine/listed_window.hpp>

namespace wavemma::detail {

template <int Threads, class Fill>
class register_copy {
  using shape = copy_shape<Threads, Fill>;
  using element = typename shape::element;
  using order =
      dealt_layout<shape::height, shape::width, format_of<element>, Threads, shape::transposes>;
  using plan = widest_access<order, element>;
  static constexpr int runs = plan::offsets::size;
  static constexpr int run_bytes = plan::width * sizeof(element);
  // As words: compilers keep an array of bytes one to a register.
  using unit = unsigned_of<lesser(run_bytes, 4)>;
  using run = array<unit, run_bytes / sizeof(unit)>;

 public:
  static constexpr bool is_direct = false;
  static constexpr int direct_loads = 0;
  static constexpr int most_loads = 0;

  [[nodiscard]] WAVEMMA_DEVICE static int own_loads() { return 0; }

  WAVEMMA_DEVICE void start(typename shape::tile& /*to*/, const view_of<Fill>& view) {
    const coord lane = plan::lanes::at(thread_index());
    if constexpr (shape::lists) {
      from_.aim(view, [](int thread, int j) WAVEMMA_LAMBDA {
        return plan::lanes::at(thread) + plan::offsets::at(j);
      });
    } else {
      from_ = decltype(from_)(view);
    }
    from_.template read<typename plan::offsets>(held_, lane);
  }

  /// Waits for the loads, and writes this thread's share to the tile.
  WAVEMMA_DEVICE void deliver(typename shape::tile& to) {
    const auto memory = tile_access::memory(to);
    const int thread = thread_index();
    const coord lane = plan::lanes::at(thread);
    const bool owns = (thread & coordinates<order>::copies) == 0;
    check::begin(memory.describe({}), check::access::write);
    if constexpr (shape::transposes) {
      // Or clang takes the words apart right after their loads, and waits for them there.
      auto words = detail::bit_cast<array<unit, runs * run_bytes / sizeof(unit)>>(held_);
      WAVEMMA_UNROLL
      for (unit& word : words.items) pin(word);
      // Or it keeps a second copy, in case they are delivered again.
      held_ = {};
      detail::write_matrix<transposed_layout<order>, shape::width, shape::height,
                           check::access::write>(
          detail::bit_cast<array<element, runs * plan::width>>(words), memory, thread, unbounded{});
    } else if (owns) {
      detail::unrolled<runs>([&](int j) WAVEMMA_LAMBDA {
        element* const place = memory.at(lane, plan::offsets::at(j));
        check::touch(place, run_bytes, j, check::access::write);
        detail::write_aligned(place, held_[j]);
      });
    }
    check::end();
    if (!WAVEMMA_LIKELY(from_.is_whole()) && owns) {
      // Found anew, or the addresses would wait in registers throughout the caller's loop.
      int own = thread;
      pin(own);
      from_.finish(to, runs, [=](int j) WAVEMMA_LAMBDA {
        return plan::lanes::at(own) + plan::offsets::at(j);
      });
    }
  }

 private:
  conditional<shape::gathers, gathered_window<shape, plan::width>,
              conditional<shape::lists, listed_window<shape, plan::width, runs>,
                          window<shape, plan::width, needs_alignment>>>
      from_;
  array<run, runs> held_{};
};

}  // namespace wavemma::detail
