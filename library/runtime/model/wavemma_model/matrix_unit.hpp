// Any matrix instruction, computed from its row of the table: sums in double, rounded once.
#pragma once

#include <wavemma/numeric/packing.hpp>
#include <wavemma/target/instruction.hpp>
#include <wavemma_model/lanes.hpp>

#include <cmath>

namespace wavemma::detail::model {

class matrix_unit {
 public:
  template <class A, class B, class C>
  struct types {};

  /// The types are the library's own for the formats that the row is given.
  template <class A, class B, class C>
  matrix_unit(const instruction& row, types<A, B, C> /*types*/)
      : row_(row),
        a_{places(operand_layout(this_target(), row, true, format_of<A>), {row.k, 1}), read<A>},
        b_{places(operand_layout(this_target(), row, false, format_of<B>), {1, row.n}), read<B>},
        c_{places(accumulator_layout(this_target(), row), {row.n, 1}), read<C>},
        write_(write<C>),
        flushes_(this_target().flushes_subnormals(format_of<A>)) {}

  /// Called by every lane with its own registers. `sums` is both C and D.
  void issue(const void* a, const void* b, void* sums, lane_scales scales) const {
    if (remarks::are_wanted) doubt_subnormals(a, b);
    registers own{this, a, b, sums, scales};
    suspend_in_call([](wave& w, lane_mask) { w.payload<registers>(0).unit->run(w); }, &own);
  }

 private:
  struct registers {
    const matrix_unit* unit;
    const void* a;
    const void* b;
    void* sums;
    lane_scales scales;
  };

  struct operand {
    /// For each lane and element, its index in the dense matrix.
    std::vector<int> places;
    void (*read)(const void* from, const int* places, int count, double* matrix);

    [[nodiscard]] int count() const { return static_cast<int>(places.size()) / lane_count; }
    [[nodiscard]] const int* of(int lane) const { return &places[std::size_t{1} * lane * count()]; }
  };

  static std::vector<int> places(const layout& l, coord stride) {
    std::vector<int> result;
    for (int lane = 0; lane < lane_count; ++lane) {
      for (int i = 0; i < l.element.size(); ++i) {
        const coord at = l.lane(lane) + l.element(i);
        result.push_back((at.row * stride.row) + (at.col * stride.col));
      }
    }
    return result;
  }

  template <class T>
  static double decode(uint32_t code) {
    constexpr format f = format_of<T>;
    if constexpr (!is_float(f)) {
      return value_of(bit_cast<T>(static_cast<unsigned_of<sizeof(T)>>(code)));
    } else {
      const bool subnormal =
          (code & (float_code<f>::sign - 1)) >> float_code<f>::mantissa_bits == 0;
      const bool flushed = this_target().flushes_subnormals(f) && subnormal;
      return decode_float<f>(flushed ? code & float_code<f>::sign : code);
    }
  }

  template <class T>
  WAVEMMA_UNWATCHED static void read(const void* from, const int* places, int count,
                                     double* matrix) {
    constexpr int bits = bits_of(format_of<T>);
    if constexpr (bits <= 16) {
      static const float* const table = [] {
        auto* const values = new float[1U << bits];
        for (uint32_t code = 0; code < 1U << bits; ++code) {
          values[code] = static_cast<float>(decode<T>(code));
        }
        return values;
      }();
      for (int i = 0; i < count; ++i) {
        if constexpr (bits < 8) {
          matrix[places[i]] = table[get_bits<bits>(static_cast<const uint32_t*>(from), i)];
        } else {
          matrix[places[i]] = table[static_cast<const unsigned_of<sizeof(T)>*>(from)[i]];
        }
      }
    } else if constexpr (is_same<T, float>) {
      for (int i = 0; i < count; ++i) matrix[places[i]] = static_cast<const T*>(from)[i];
    } else {
      for (int i = 0; i < count; ++i) matrix[places[i]] = value_of(static_cast<const T*>(from)[i]);
    }
  }

  template <class T>
  WAVEMMA_UNWATCHED static void write(void* to, const int* places, int count,
                                      const double* matrix) {
    for (int i = 0; i < count; ++i) {
      const double sum = matrix[places[i]];
      if constexpr (is_same<T, float>) {
        static_cast<T*>(to)[i] = static_cast<T>(sum);
      } else if constexpr (is_float(format_of<T>)) {
        static_cast<T*>(to)[i] = convert<T>(sum);
      } else {
        static_cast<T*>(to)[i] = static_cast<T>(static_cast<wide_int>(sum));  // Wraps.
      }
    }
  }

  /// gfx11 reads each group of 16 lanes' own copy of A and B, so they must agree.
  bool copies_agree(wave& w, int shares) const {
    const std::size_t bytes = std::size_t{1} * row_.k * operand_bits() / 8;
    for (int lane = row_.n * shares; lane < lane_count && settings().checks; ++lane) {
      const auto& copy = w.payload<registers>(lane);
      const auto& original = w.payload<registers>(lane % row_.n);
      if (std::memcmp(copy.a, original.a, bytes) != 0 ||
          std::memcmp(copy.b, original.b, bytes) != 0) {
        this_workgroup().fail(
            {w.operation_of(0).site,
             text("lanes %d and %d must hold the same operand elements, but differ", lane % row_.n,
                  lane),
             "Give x[i] values that depend on its coordinate alone, or use for_each_element."},
            lane);
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] int operand_bits() const { return bits_of(static_cast<format>(first_of(row_.a))); }

  [[gnu::cold]] void doubt_subnormals(const void* a, const void* b) const {
    const auto f = static_cast<format>(first_of(row_.a));
    if (f != format::f16 && f != format::bf16) return;
    const unsigned least_normal = f == format::f16 ? 0x400 : 0x80;
    for (int i = 0; i < a_.count() + b_.count(); ++i) {
      const unsigned code = i < a_.count() ? static_cast<const uint16_t*>(a)[i]
                                           : static_cast<const uint16_t*>(b)[i - a_.count()];
      if ((code & 0x7FFFU) == 0 || (code & 0x7FFFU) >= least_normal) continue;
      const lane& self = this_lane();
      remarks::add(model::places::of_call(self.call_name, self.call_place),
                   f == format::f16
                       ? "multiplies a subnormal f16, which gfx90a takes for zero"
                       : "multiplies a subnormal bf16, which gfx90a and gfx11 take for zero");
    }
  }

  void apply_scales(const wave& w, double* a, double* b) const {
    for (int lane = 0; lane < lane_count; ++lane) {
      const lane_scales scales = w.payload<registers>(lane).scales;
      if (scales.a == 0 && scales.b == 0) continue;
      const int line = lane % row_.n;
      for (int k = lane / row_.n * 32; k < (lane / row_.n + 1) * 32; ++k) {
        a[(line * row_.k) + k] *= decode_float<format::e8m0>(scales.a & 0xFFU);
        b[(k * row_.n) + line] *= decode_float<format::e8m0>(scales.b & 0xFFU);
      }
    }
  }

  /// Eight columns at a time, which fit the vector registers of any CPU.
  WAVEMMA_UNWATCHED void multiply(const double* a, const double* b, double* c) const {
    using eight __attribute__((vector_size(64), aligned(8))) = double;
    for (int i = 0; i < row_.m; ++i) {
      for (int j = 0; j < row_.n; j += 8) {
        double* const place = c + (i * row_.n) + j;
        eight sum = *reinterpret_cast<const eight*>(place);
        for (int k = 0; k < row_.k; ++k) {
          sum += a[(i * row_.k) + k] * *reinterpret_cast<const eight*>(b + (k * row_.n) + j);
        }
        *reinterpret_cast<eight*>(place) = sum;
      }
    }
  }

  void run(wave& w) const {
    if (!copies_agree(w, a_.count() == row_.k ? 1 : lane_count)) return;
    static thread_local std::vector<double> scratch(std::size_t{3} * 4096);
    double* const a = scratch.data();
    double* const b = a + 4096;
    double* const c = b + 4096;
    for (int lane = 0; lane < lane_count; ++lane) {
      const auto& own = w.payload<registers>(lane);
      a_.read(own.a, a_.of(lane), a_.count(), a);
      b_.read(own.b, b_.of(lane), b_.count(), b);
      c_.read(own.sums, c_.of(lane), c_.count(), c);
    }
    if (row_.scales()) apply_scales(w, a, b);
    multiply(a, b, c);
    for (int i = 0; flushes_ && i < row_.m * row_.n; ++i) {
      if (std::fabs(c[i]) < 0x1p-126) c[i] *= 0;
    }
    for (int lane = 0; lane < lane_count; ++lane) {
      write_(w.payload<registers>(lane).sums, c_.of(lane), c_.count(), c);
    }
  }

  instruction row_;
  operand a_;
  operand b_;
  operand c_;
  void (*write_)(void* to, const int* places, int count, const double* matrix);
  bool flushes_;
};

}  // namespace wavemma::detail::model
