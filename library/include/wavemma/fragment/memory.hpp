// What loads and stores are given: a pointer, perhaps with a promise, and bounds.
#pragma once

#include <wavemma/target/back_end.hpp>

namespace wavemma {

/// How many rows and columns of the matrix exist, counted from the fragment's first element.
/// Either may be more than the fragment has, zero or negative.
struct bounds {
  int rows;  ///< Rows that exist.
  int cols;  ///< Columns that exist.

  /// An unsigned difference that has wrapped below zero counts as negative.
  template <class Rows, class Cols>
  WAVEMMA_CONSTEXPR bounds(Rows row_count, Cols col_count)
      : rows(count(row_count)), cols(count(col_count)) {}

 private:
  template <class T>
  WAVEMMA_CONSTEXPR static int count(T value) {
    if constexpr (sizeof(T) > sizeof(int)) {
      return wavemma::convert<int>(static_cast<detail::wide_int>(value));
    } else {
      return static_cast<int>(value);
    }
  }
};

namespace detail {

/// Stands for bounds where there are none.
struct unbounded {};

/// As an alignment: each access is a multiple of its own width, which is all that hardware asks.
inline constexpr int as_accessed = 1024;

template <class T, int Alignment, check::access Writes>
struct pointer {
  using pointee = T;
  static constexpr int alignment = Alignment;
  static constexpr check::access writes = Writes;
  T* data;
};

template <class T>
WAVEMMA_CONSTEXPR pointer<T, 1, check::access::write> as_pointer(T* data) {
  return {data};
}
template <class T, int Alignment, check::access Writes>
WAVEMMA_CONSTEXPR pointer<T, Alignment, Writes> as_pointer(pointer<T, Alignment, Writes> given) {
  return given;
}

/// Whether people keep the raw bits of format `f` in arrays of T.
template <class T>
WAVEMMA_CONSTEXPR bool may_hold_bits_of(format f) {
  constexpr format own = format_of<T>;
  if (is_float(own) || own == f) return false;
  if (is_same<plain<T>, char>) return true;
  if (f == format::f32 || f == format::f64) return !is_signed(own) && bits_of(own) == bits_of(f);
  return bits_of(own) == bits_of(f) ||
         (!is_signed(own) && bits_of(own) > bits_of(f) && bits_of(f) < 32);
}

template <class T, int Alignment>
struct based_memory;

inline constexpr bool short_offsets = this_target().has_short_offsets();

/// A matrix whose columns are adjacent. The transfers take this, or a place in a shared tile.
template <class T, int Alignment>
struct strided_memory {
  using element = plain<T>;
  static constexpr int alignment = Alignment;
  static constexpr bool is_tile = false;
  static constexpr bool can_be_based = this_target().has_buffer_loads();
  T* data;
  size_t ldm;

  /// Whether every row starts at a multiple of `bytes`.
  [[nodiscard]] WAVEMMA_DEVICE bool aligned(uint32_t bytes) const {
    const auto bits = static_cast<uint32_t>(reinterpret_cast<size_t>(data) | (ldm * sizeof(T)));
    return bytes <= greater<uint32_t>(Alignment, sizeof(T)) || bits % bytes == 0;
  }

  [[nodiscard]] WAVEMMA_DEVICE bool is_shared() const { return detail::in_shared(data); }
  [[nodiscard]] WAVEMMA_DEVICE bool is_global() const { return detail::in_global(data); }

  /// The same memory, unless `size`, at most Height x Width, reaches further than offsets do on
  /// this target. Every access to it then faults: a branch to a trap would stay in the caller's
  /// loop, whereas this joins the address ahead of it.
  template <int Height, int Width>
  [[nodiscard]] WAVEMMA_DEVICE strided_memory reaching([[maybe_unused]] coord size) const {
    if constexpr (short_offsets && Height > 1) {
      constexpr size_t room = (no_offset / sizeof(T)) - Width;
      // No program's address has this bit.
      constexpr size_t nowhere = (size_t{1} << 47U) / sizeof(T);
      const auto steps = static_cast<uint32_t>(greater(size.row - 1, 0));
      const bool too_far = steps * lesser(ldm, room + 1) > room;
      if (is_model && too_far && size.col > 0) trap();
      return {data + (too_far ? nowhere : 0), ldm};
    }
    return *this;
  }

  /// The distance from `data`.
  [[nodiscard]] WAVEMMA_DEVICE auto bytes_to(coord at) const {
    using offset = conditional<short_offsets, uint32_t, size_t>;
    return ((static_cast<uint32_t>(at.row) * static_cast<offset>(ldm)) +
            static_cast<uint32_t>(at.col)) *
           offset{sizeof(T)};
  }

  /// `lane` varies with the lane and `offset` is a constant. Added one after the other, the
  /// offset's column becomes part of the instruction.
  [[nodiscard]] WAVEMMA_DEVICE T* at(coord lane, coord offset) const {
    using byte = conditional<is_const<T>, const char, char>;
    T* const first = reinterpret_cast<T*>(reinterpret_cast<byte*>(data) + bytes_to(lane));
    const size_t pitch = short_offsets ? static_cast<uint32_t>(ldm) : ldm;
    return first + (static_cast<size_t>(offset.row) * pitch) + offset.col;
  }

  template <class Run>
  [[nodiscard]] WAVEMMA_DEVICE Run read(coord lane, coord offset) const {
    return detail::read_run<Run>(at(lane, offset));
  }

  /// Whether the distance is a constant that fits in an instruction, so that a base would not help.
  [[nodiscard]] WAVEMMA_DEVICE bool is_near(coord offset) const {
    const auto bytes = bytes_to(offset);
    return static_cast<bool>(__builtin_constant_p(bytes)) && bytes < 4096;
  }

  [[nodiscard]] WAVEMMA_DEVICE based_memory<T, Alignment> based() const {
    return {*this, detail::wave_uniform(data)};
  }

  [[nodiscard]] WAVEMMA_DEVICE check::matrix describe(coord size) const {
    return {data, ldm, size, 8 * sizeof(T), Alignment == as_accessed ? 1 : Alignment, {}, false};
  }
};

/// Global memory, reached from one base for the whole wave: a row then costs a scalar register and
/// no arithmetic, where a pointer for each costs two vector registers and an addition in every
/// loop.
template <class T, int Alignment>
struct based_memory : strided_memory<T, Alignment> {
  const void* base;

  template <class Run>
  [[nodiscard]] WAVEMMA_DEVICE Run read(coord lane, coord offset) const {
    return read_from_base<Run>(base, this->bytes_to(lane) + this->bytes_to({0, offset.col}),
                               this->bytes_to({offset.row, 0}));
  }

  template <class Run>
  WAVEMMA_DEVICE void write(coord lane, coord offset, const Run& run) const {
    write_from_base(base, this->bytes_to(lane) + this->bytes_to({0, offset.col}),
                    this->bytes_to({offset.row, 0}), run);
  }

  /// Zeros unless `wanted`, with no branch.
  template <class Run>
  [[nodiscard]] WAVEMMA_DEVICE Run read_if(bool wanted, coord at) const {
    return read_from_base<Run>(base, wanted ? this->bytes_to(at) : no_offset, 0);
  }

  template <class Run>
  WAVEMMA_DEVICE void write_if(bool wanted, coord at, const Run& run) const {
    write_from_base(base, wanted ? this->bytes_to(at) : no_offset, 0, run);
  }
};

}  // namespace detail

/// Promises a load or store that `data`, and the distance between rows, are multiples of 16 bytes.
/// On NVIDIA that saves a branch and its slow arm. The CPU model verifies the promise.
template <class T>
WAVEMMA_CONSTEXPR detail::pointer<T, 16, detail::check::access::write> aligned_16(T* data) {
  return {data};
}

/// Makes a store add each element to memory, atomically, in `data`'s type.
template <class T>
WAVEMMA_CONSTEXPR detail::pointer<T, 1, detail::check::access::atomic> adding_to(T* data) {
  return {data};
}

}  // namespace wavemma
