// Checks the memory that a whole wave is about to read or write.
#pragma once

#include <wavemma/target/checks.hpp>
#include <wavemma_model/device_memory.hpp>
#include <wavemma_model/lanes.hpp>

#include <dlfcn.h>

namespace wavemma::detail::model {

class access_check {
 public:
  struct request {
    check::matrix memory;
    check::access kind;
  };

  static void run(wave& w, lane_mask /*lanes*/) {
    access_check all(w);
    if (all.uniform() && !all.empty() && all.aligned() && all.rows_apart() && all.within_span()) {
      all.within_memory();
    }
  }

 private:
  explicit access_check(const wave& w)
      : wave_(&w), memory_(w.payload<request>(0).memory), kind_(w.payload<request>(0).kind) {}

  /// Always false, so that a check can return it.
  [[gnu::cold]] bool refuse(const std::string& problem, const char* cure, int lane = 0) const {
    const operation& op = wave_->operation_of(0);
    this_workgroup().fail({op.site, text("%s %s", op.name, problem.c_str()), cure}, lane);
    return false;
  }

  [[nodiscard]] const char* verb() const {
    return kind_ == check::access::read ? "reads" : "writes";
  }
  [[nodiscard]] const char* first() const { return static_cast<const char*>(memory_.data); }
  [[nodiscard]] bool empty() const { return memory_.size.row <= 0 || memory_.size.col <= 0; }

  [[nodiscard]] std::size_t span() const {
    const std::size_t elements = (static_cast<std::size_t>(memory_.size.row - 1) * memory_.ldm) +
                                 static_cast<std::size_t>(memory_.size.col);
    return ((elements * static_cast<std::size_t>(memory_.bits)) + 7) / 8;
  }

  [[gnu::cold]] static std::string arguments(const check::matrix& m) {
    return m.is_tile
               ? text("tile %p at (%d, %d)", m.data, m.origin.row, m.origin.col)
               : text("pointer %p, ldm %zu, size %d x %d", m.data, m.ldm, m.size.row, m.size.col);
  }

  [[nodiscard]] WAVEMMA_UNWATCHED bool same(int a, int b) const {
    const check::matrix& x = wave_->payload<request>(a).memory;
    const check::matrix& y = wave_->payload<request>(b).memory;
    return x.data == y.data && x.ldm == y.ldm && x.size.row == y.size.row &&
           x.size.col == y.size.col && x.origin.row == y.origin.row && x.origin.col == y.origin.col;
  }

  [[nodiscard]] bool uniform() const {
    int other = 1;
    while (other < lane_count && same(0, other)) ++other;
    if (other == lane_count) return true;
    bool by_halves = other == 32;
    for (int lane = 33; lane < lane_count; ++lane) by_halves = by_halves && same(32, lane);
    return refuse(text("needs the same arguments in all lanes: lane 0 has %s; lane %d has %s",
                       arguments(memory_).c_str(), other,
                       arguments(wave_->payload<request>(other).memory).c_str()),
                  by_halves ? "The halves of the wave differ, so the kernel seems to assume 32 "
                              "lanes: use warpSize, or build with --warp32."
                            : "Pass the tile's first element, computed from the wave's index and "
                              "not the lane's.",
                  other);
  }

  [[nodiscard]] bool aligned() const {
    const auto alignment = static_cast<std::size_t>(memory_.alignment);
    const auto element = static_cast<std::size_t>(greater(memory_.bits / 8, 1));
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.data);
    const std::size_t row_bits = std::size_t{memory_.ldm} * static_cast<std::size_t>(memory_.bits);
    if (address % element != 0) {
      return refuse(text("has pointer %p, which is not aligned to its %zu-byte elements",
                         memory_.data, element),
                    "Align the pointer to its element type.");
    }
    return alignment <= element || (address % alignment == 0 && row_bits % (8 * alignment) == 0) ||
           refuse(text("was promised %zu-byte alignment, but the pointer is %p and rows are %zu "
                       "bytes apart",
                       alignment, memory_.data, row_bits / 8),
                  "Align the pointer and pad ldm, or pass a plain pointer to wavemma's own call.");
  }

  [[nodiscard]] bool rows_apart() const {
    return kind_ != check::access::write || memory_.size.row == 1 ||
           memory_.ldm >= static_cast<std::uint32_t>(memory_.size.col) ||
           refuse(text("has ldm %zu, less than the %d adjacent elements that it writes, so rows "
                       "overlap",
                       memory_.ldm, memory_.size.col),
                  "ldm counts the elements from one row (column, if col_major) to the next.");
  }

  [[nodiscard]] bool within_span() const {
    return !this_target().has_short_offsets() || span() < (std::size_t{1} << 32) ||
           refuse(text("spans %zu bytes with ldm %zu; one fragment must span less than 4 GiB",
                       span(), memory_.ldm),
                  "Check ldm for a negative value, or use fragments with fewer rows.");
  }

  bool within(const char* start, std::size_t bytes, const char* what) const {
    if (first() < start) {
      return refuse(
          text("%s from %td bytes before %s of %zu bytes", verb(), start - first(), what, bytes),
          "Check the offset for a negative value.");
    }
    const auto offset = static_cast<std::size_t>(first() - start);
    return offset + span() <= bytes ||
           refuse(text("%s bytes %zu to %zu of %s of %zu bytes (%d x %d elements, ldm %zu)", verb(),
                       offset, offset + span() - 1, what, bytes, memory_.size.row, memory_.size.col,
                       memory_.ldm),
                  "Check the offset and ldm; at a ragged edge, pass bounds{rows, cols}.");
  }

  bool within_memory() const {
    if (const auto* region = this_workgroup().memory().find(first())) {
      return within(region->first, region->bytes, "a block of shared memory");
    }
    if (memory_.is_tile) {
      return refuse(text("has a shared_tile at %p, which is not shared memory", memory_.data),
                    "Declare the tile __shared__.");
    }
    if (const auto* block =
            device_memory::holds(first()) ? device_memory::near(first()) : nullptr) {
      return block->freed
                 ? refuse(text("%s an allocation of %zu bytes at %p after it was freed", verb(),
                               block->bytes, static_cast<const void*>(block->first)),
                          "Free the memory only after its last kernel.")
                 : within(block->first, block->bytes, "an allocation");
    }
    if (const allocation* const block = scattered_memory::near(first())) {
      return within(block->first, block->bytes, block->what);
    }
    Dl_info image;
    if (dladdr(first(), &image) != 0) return true;  // A __device__ variable.
    return refuse(text("%s through %p, which is in no device allocation: it is a host pointer, or "
                       "far out of range",
                       verb(), memory_.data),
                  "Copy the matrix to memory from hipMalloc, and check the offset.");
  }

  const wave* wave_;
  check::matrix memory_;
  check::access kind_;
};

}  // namespace wavemma::detail::model
