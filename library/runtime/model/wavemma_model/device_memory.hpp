// Device memory is host memory that the model keeps a list of.
#pragma once

#include <wavemma_model/fiber.hpp>

#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>

namespace wavemma::detail::model {

class device_memory {
 public:
  struct allocation {
    const char* first;
    std::size_t bytes;
    bool owned;  // False for host memory that was registered.
    bool freed;
    std::uint64_t id = 0;  // No other block of this process has it.
    const char* freed_next = nullptr;
  };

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

  [[nodiscard]] std::size_t available() {
    const std::lock_guard lock(mutex_);
    return std::max(capacity(), used_) - used_;
  }

  /// Null if there is no room.
  [[gnu::cold]] void* allocate(std::size_t bytes) {
    void* first = nullptr;
    if (bytes > available() || posix_memalign(&first, 256, std::max<std::size_t>(bytes, 1)) != 0) {
      return nullptr;
    }
    // 0xFF bytes read as NaN. Large blocks are left untouched, and so cost no memory until used.
    if (bytes <= quarantine_limit) std::memset(first, 0xFF, bytes);
    const std::lock_guard lock(mutex_);
    used_ += bytes;
    add({static_cast<const char*>(first), bytes, true, false});
    return first;
  }

  /// Lets kernels use host memory.
  void adopt(const void* first, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    add({static_cast<const char*>(first), bytes, false, false});
  }

  /// Undoes `allocate` or `adopt`. False if `first` is not the start of a live block.
  [[gnu::cold]] bool release(const void* first) {
    const std::lock_guard lock(mutex_);
    const auto found = blocks_.find(static_cast<const char*>(first));
    if (found == blocks_.end() || found->second.freed) return false;
    if (!found->second.owned) {
      blocks_.erase(found);
      return true;
    }

    // The addresses are not reused for a while, so that a stale pointer can be told apart.
    found->second.freed = true;
    used_ -= found->second.bytes;
    set_forbidden(first, found->second.bytes, true);
    (quarantined_++ == 0 ? oldest_freed_ : newest_freed_->freed_next) = found->first;
    newest_freed_ = &found->second;
    quarantined_bytes_ += found->second.bytes;
    while (quarantined_ > 1 && (quarantined_bytes_ > quarantine_limit || quarantined_ > 4096)) {
      const auto oldest = blocks_.find(oldest_freed_);
      oldest_freed_ = oldest->second.freed_next;
      --quarantined_;
      quarantined_bytes_ -= oldest->second.bytes;
      // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): it came from posix_memalign.
      std::free(const_cast<char*>(oldest->first));
      blocks_.erase(oldest);
    }
    return true;
  }

  /// The last block that starts at or before `address`. It may also end before it.
  std::optional<allocation> at_or_before(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(static_cast<const char*>(address));
    if (after == blocks_.begin()) return std::nullopt;
    return std::prev(after)->second;
  }

 private:
  static constexpr std::size_t quarantine_limit = std::size_t{256} << 20;

  /// An allocation replaces host memory that was registered at its address and since given back.
  void add(const allocation& block) {
    allocation& entry = blocks_[block.first];
    if (!block.owned && entry.first != nullptr) return;
    entry = block;
    entry.id = ++added_;
  }

  std::mutex mutex_;
  std::map<const char*, allocation> blocks_;
  const char* oldest_freed_ = nullptr;
  allocation* newest_freed_ = nullptr;
  std::uint64_t added_ = 0;
  std::size_t used_ = 0;
  std::size_t quarantined_ = 0;
  std::size_t quarantined_bytes_ = 0;
};

}  // namespace wavemma::detail::model
