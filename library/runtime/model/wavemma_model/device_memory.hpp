// Device memory is one range of the host's addresses. Allocations lie at least 1 MiB apart in it,
// and addresses are not reused until it runs out, so that stray and stale pointers can be told.
#pragma once

#include <wavemma_model/allocation.hpp>
#include <wavemma_model/fiber.hpp>

#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>

namespace wavemma::detail::model {

class device_memory {
 public:
  /// The pages that the running launch has touched: those that the host may use, and the rest.
  static inline shadow_page::list host_pages_in_use;
  static inline shadow_page::list pages_in_use;

  static device_memory& instance() {
    // Never destroyed, since other static objects may free device memory as the program ends.
    static auto* const memory = new device_memory;
    return *memory;
  }

  /// Read anew each time, so that a test can make allocations fail for a while.
  static std::size_t capacity() {
    static const long installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;
    return static_cast<std::size_t>(read_number("WAVEMMA_MODEL_MEMORY_MIB", installed, 0, 1L << 30))
           << 20U;
  }

  /// Whether this is in the range, be it in an allocation or between two.
  [[gnu::always_inline]] static bool holds(const void* address) {
    return offset_of(address) < range_bytes_;
  }

  /// For an address that the range holds: the allocation that it is in or near, or null.
  [[gnu::always_inline]] static const allocation* near(const void* address) {
    return owners_[offset_of(address) / unit];
  }

  [[nodiscard]] std::size_t available() {
    const std::lock_guard lock(mutex_);
    return std::max(capacity(), used_) - used_;
  }

  /// Null if there is no room.
  [[gnu::cold]] void* allocate(std::size_t bytes, bool for_host_too) {
    if (bytes > available()) return nullptr;
    const std::lock_guard lock(mutex_);
    const std::size_t count = units_for(bytes);
    char* const start = take_units(count);
    if (start == nullptr || mprotect(start, count * unit, PROT_READ | PROT_WRITE) != 0)
      return nullptr;
    char* const first = start + margin;
    set_forbidden(first - 256, 256, true);
    set_forbidden(first, bytes, false);
    set_forbidden(first + bytes, 256, true);
    // 0xFF bytes read as NaN. Large blocks are left untouched, and so cost no memory until used.
    const bool small = bytes <= 256 * unit;
    if (small) std::memset(first, 0xFF, bytes);
    used_ += bytes;
    allocation& block = blocks_[first];
    block = {first, bytes, true, false, ++added_, !for_host_too, shadow_page::make(bytes)};
    block.fresh_byte = small ? '\xFF' : '\0';
    std::fill_n(&owners_[offset_of(start) / unit], count, &block);
    return first;
  }

  /// Lets kernels use host memory.
  void adopt(const void* first, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    allocation& block = blocks_[static_cast<const char*>(first)];
    if (block.first != nullptr) return;
    block = {static_cast<const char*>(first), bytes, false, false, ++added_};
    scattered_memory::add(first, bytes, "registered memory");
  }

  /// Undoes `allocate` or `adopt`. False if `first` is not the start of a live block.
  [[gnu::cold]] bool release(const void* first) {
    const std::lock_guard lock(mutex_);
    const auto found = blocks_.find(static_cast<const char*>(first));
    if (found == blocks_.end() || found->second.freed) return false;
    allocation& block = found->second;
    if (!block.owned) {
      scattered_memory::remove(first);
      blocks_.erase(found);
      return true;
    }
    block.freed = true;
    used_ -= block.bytes;
    shadow_page::destroy(block.pages, block.bytes);
    block.pages = nullptr;
    set_forbidden(first, block.bytes, true);
    madvise(const_cast<char*>(block.first) - margin, units_for(block.bytes) * unit, MADV_DONTNEED);
    return true;
  }

  /// The live or freed block that any address is in or near, or null.
  [[gnu::always_inline]] static const allocation* block_near(const void* address) {
    if (holds(address)) return near(address);
    return scattered_memory::may_hold(address) ? scattered_memory::near(address) : nullptr;
  }

  /// The last block that starts at or before `address`. It may also end before it.
  std::optional<allocation> at_or_before(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(static_cast<const char*>(address));
    if (after == blocks_.begin()) return std::nullopt;
    return std::prev(after)->second;
  }

 private:
  static constexpr std::size_t unit = std::size_t{1} << 20;
  /// An allocation is aligned to 256 bytes, as on a GPU, and to no more.
  static constexpr std::size_t margin = (unit / 2) + 256;

  device_memory() {
    for (std::size_t bytes = unit * unit; bytes >= unit && range_bytes_ == 0; bytes /= 2) {
      void* const range =
          mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (range == MAP_FAILED) continue;
      madvise(range, bytes, MADV_NOHUGEPAGE);
      madvise(range, bytes, MADV_DONTDUMP);
      owners_ = static_cast<allocation**>(std::calloc(bytes / unit, sizeof(void*)));
      range_ = static_cast<char*>(range);
      range_bytes_ = bytes;
    }
  }

  [[gnu::always_inline]] static std::size_t offset_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(range_);
  }

  static std::size_t units_for(std::size_t bytes) {
    return (bytes + (2 * margin) + unit - 1) / unit;
  }

  /// The next `count` units in a row that no live block has. Null if there are none.
  char* take_units(std::size_t count) {
    const std::size_t total = range_bytes_ / unit;
    std::size_t free = 0;
    for (std::size_t tried = 0; free < count; ++tried, ++next_) {
      if (tried > total + count) return nullptr;
      if (next_ == total) next_ = free = 0;
      allocation* const owner = owners_[next_];
      free = owner == nullptr || owner->freed ? free + 1 : 0;
      if (owner == nullptr || !owner->freed) continue;
      const char* const first = owner->first;
      std::fill_n(&owners_[offset_of(first) / unit], units_for(owner->bytes), nullptr);
      blocks_.erase(first);
    }
    return range_ + ((next_ - count) * unit);
  }

  static inline char* range_ = nullptr;
  static inline std::size_t range_bytes_ = 0;
  static inline allocation** owners_ = nullptr;  // For each unit of the range.
  std::mutex mutex_;
  std::map<const char*, allocation> blocks_;
  std::size_t next_ = 0;
  std::uint64_t added_ = 0;
  std::size_t used_ = 0;
};

}  // namespace wavemma::detail::model
