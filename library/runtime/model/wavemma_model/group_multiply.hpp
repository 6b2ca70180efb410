// wgmma. A multiply acts as late as the hardware may, at its wait, so that an operand which is
// reused too soon gives a wrong result here too.
#pragma once

#include <wavemma_model/copy_engine.hpp>

namespace wavemma::detail::model {

/// One lane's unfinished group multiplies.
class group_queue {
 public:
  struct multiply {
    void (*run)(wave&, lane_mask);
    void (*check)(shared_operand a, shared_operand b, place where);
    void* sums;
    std::size_t sum_bytes;
    shared_operand a;
    shared_operand b;
    bool accumulate;
    /// A, if it is in registers, and what they held at the start.
    const std::uint32_t* registers = nullptr;
    std::uint32_t indices = 0;  // Of a sparse A.
    std::array<std::uint32_t, 4> a_words{};
    call_site site{};
    place where = 0;
    int group = 0;
  };

  static group_queue& of_this_lane() {
    static thread_local std::vector<group_queue> queues(1024);
    group_queue& own =
        queues.at((static_cast<std::size_t>(this_wave().id) * lane_count) + this_lane().id);
    if (std::exchange(own.workgroup_, workgroup::started) != workgroup::started)
      own.pending_.clear();
    return own;
  }

  void start(multiply work) {
    require_held(static_cast<const char*>(work.b.tile) + work.b.offset, this_call());
    if (work.registers != nullptr) std::memcpy(&work.a_words, work.registers, sizeof work.a_words);
    work.site = this_lane().call_place;
    work.group = groups_;
    work.where = this_call();
    work.check(work.a, work.b, work.where);
    const own_accesses own;
    pending_.push_back(work);
  }

  void commit() { ++groups_; }

  void finish(int pending) {
    auto work = pending_.begin();
    for (; work != pending_.end() && work->group < groups_ - pending; ++work) {
      if (work->registers != nullptr && settings().checks &&
          std::memcmp(&work->a_words, work->registers, sizeof work->a_words) != 0) {
        fail({this_lane().call_place,
              text("operand A changed while the group multiply started at %s:%d was reading it",
                   work->site.file, work->site.line),
              "Leave the fragment untouched, and alive, until the product's wait()."});
      }
      work->check(work->a, work->b, work->where);
      suspend_in_call(work->run, &*work);
    }
    pending_.erase(pending_.begin(), work);
  }

  [[nodiscard]] bool writes(const void* first, std::size_t bytes) const {
    return std::any_of(pending_.begin(), pending_.end(), [=](const multiply& m) {
      return m.sums < static_cast<const char*>(first) + bytes &&
             first < static_cast<const char*>(m.sums) + m.sum_bytes;
    });
  }

 private:
  std::vector<multiply> pending_;
  int groups_ = 0;
  std::uint64_t workgroup_ = 0;
};

/// One wave's 16 rows of a wgmma, with operands laid out as the PTX manual says.
template <int N, class A, class B, bool StridedA, bool StridedB, class Sum, bool Sparse = false>
struct group_unit {
  static constexpr int depth = (Sparse ? 64 : 32) / sizeof(A);

  template <class T, bool Strided>
  [[gnu::always_inline]] static const char* address_of(shared_operand operand, int line, int k) {
    constexpr int size = sizeof(T);
    const int offset =
        Strided ? (line * size / 128 * operand.panel_bytes) + (line * size % 128) + (k * 128)
                : (line * 128) + (k * size);
    return swizzled(static_cast<const char*>(operand.tile) + operand.offset + offset, 128);
  }

  template <class T>
  static const float* new_table() {
    using code = unsigned_of<sizeof(T)>;
    auto* const values = new float[1U << (8 * sizeof(T))];
    for (unsigned i = 0; i < 1U << (8 * sizeof(T)); ++i) {
      values[i] = static_cast<float>(value_of(bit_cast<T>(static_cast<code>(i))));
    }
    return values;
  }

  template <class T>
  [[gnu::always_inline]] static double number_at(const char* address) {
    if constexpr (sizeof(T) <= 2) {
      static const float* const table = new_table<T>();
      return table[*reinterpret_cast<const unsigned_of<sizeof(T)>*>(address)];
    } else {
      return value_of(*reinterpret_cast<const T*>(address));
    }
  }

  template <class T, bool Strided, int Count>
  WAVEMMA_UNWATCHED static void read(shared_operand operand, int first, double* values) {
    for (int line = 0; line < Count; ++line) {
      for (int k = 0; k < depth; ++k) {
        values[(line * depth) + k] = number_at<T>(address_of<T, Strided>(operand, first + line, k));
      }
    }
  }

  template <class T, bool Strided, int Count>
  WAVEMMA_UNWATCHED static void check_operand(shared_operand operand, int first, place where) {
    constexpr int run = 16 / sizeof(T);
    for (int line = first; line < first + Count; line += Strided ? run : 1) {
      for (int k = 0; k < depth; k += Strided ? 1 : run) {
        race_detector::check_async_read(address_of<T, Strided>(operand, line, k), 16, where);
      }
    }
  }

  /// Called by every lane as the multiply starts, and as it ends. A has no tile if it is in
  /// registers.
  static void check_operands(shared_operand a, shared_operand b, place where) {
    if (!settings().checks || this_lane().id != 0) return;
    if (a.tile != nullptr) check_operand<A, StridedA, 16>(a, this_wave().id % 4 * 16, where);
    check_operand<B, StridedB, N>(b, 0, where);
  }

  /// The column of a sparse row's value number `kept`. Four lanes have the indices of two rows.
  static int column_of(const wave& w, int row, int kept) {
    const int part = kept / (depth / 4);
    const int lane = (row % 8 * 4) + (sizeof(A) == 2 ? part : (2 * part) + (row / 8));
    const int bit = (2 * (kept % (depth / 4))) + (sizeof(A) == 2 ? row / 8 * 16 : 0);
    return (kept / 2 * 4) + (w.payload<group_queue::multiply>(lane).indices >> bit & 3U);
  }

  /// A lane's words are 4 bytes of K in rows r and r + 8, and then the same 16 bytes further on.
  static void read_registers(const wave& w, double* values) {
    constexpr int per_word = 4 / sizeof(A);
    for (int lane = 0; lane < lane_count; ++lane) {
      const auto own =
          detail::bit_cast<array<A, 4 * per_word>>(w.payload<group_queue::multiply>(lane).a_words);
      for (int i = 0; i < 4 * per_word; ++i) {
        const int word = i / per_word;
        const int k = (((word / 2 * 4) + (lane % 4)) * per_word) + (i % per_word);
        const int row = (lane / 4) + (word % 2 * 8);
        values[(row * depth) + (Sparse ? column_of(w, row, k) : k)] = value_of(own[i]);
      }
    }
  }

  WAVEMMA_UNWATCHED static void run(wave& w, lane_mask /*lanes*/) {
    const auto& work = w.payload<group_queue::multiply>(0);
    double a[16 * depth]{};
    double b[N * depth];
    work.registers != nullptr ? read_registers(w, a)
                              : read<A, StridedA, 16>(work.a, w.id % 4 * 16, a);
    read<B, StridedB, N>(work.b, 0, b);
    for (int lane = 0; lane < lane_count; ++lane) {
      Sum* const sums = static_cast<Sum*>(w.payload<group_queue::multiply>(lane).sums);
      for (int i = 0; i < N / 2; ++i) {
        const double* const row = &a[((lane / 4) + (i / 2 % 2 * 8)) * depth];
        const double* const col = &b[((i / 4 * 8) + (lane % 4 * 2) + (i % 2)) * depth];
        double sum = work.accumulate ? sums[i] : 0;
        for (int k = 0; k < depth; ++k) sum += row[k] * col[k];
        sums[i] =
            static_cast<Sum>(static_cast<conditional<is_same<Sum, float>, double, wide_int>>(sum));
      }
    }
  }
};

}  // namespace wavemma::detail::model
