// Device memory is host memory that the model keeps a list of.
#pragma once

#include <wavemma_model/fiber.hpp>

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <shared_mutex>

namespace wavemma::detail::model {

class device_memory {
 public:
  struct allocation {
    const char* first;
    std::size_t bytes;
    bool owned;  // False for host memory that was registered.
    bool freed;
  };

  static device_memory& instance() {
    // Never destroyed, since other static objects may free device memory as the program ends.
    static auto* const memory = new device_memory;
    return *memory;
  }

  static std::size_t capacity() {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
           static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  }

  [[nodiscard]] std::size_t available() {
    const std::shared_lock lock(mutex_);
    return capacity() - used_;
  }

  /// Null if there is no room.
  void* allocate(std::size_t bytes) {
    void* first = nullptr;
    if (bytes > available() || posix_memalign(&first, 256, std::max<std::size_t>(bytes, 1)) != 0) {
      return nullptr;
    }
    // 0xFF bytes read as NaN. Large blocks are left untouched, and so cost no memory until used.
    if (bytes <= quarantine_limit) std::memset(first, 0xFF, bytes);
    const std::lock_guard lock(mutex_);
    used_ += bytes;
    blocks_[static_cast<const char*>(first)] = {static_cast<const char*>(first), bytes, true,
                                                false};
    return first;
  }

  /// Lets kernels use host memory.
  void adopt(const void* first, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    blocks_.insert(
        {static_cast<const char*>(first), {static_cast<const char*>(first), bytes, false, false}});
  }

  /// Undoes `allocate` or `adopt`. False if `first` is not the start of a live block.
  bool release(const void* first) {
    const std::lock_guard lock(mutex_);
    const auto found = blocks_.find(static_cast<const char*>(first));
    if (found == blocks_.end() || found->second.freed) return false;
    if (!found->second.owned) return blocks_.erase(found->first) != 0;

    // The addresses are not reused for a while, so that a stale pointer can be told apart.
    found->second.freed = true;
    used_ -= found->second.bytes;
    set_forbidden(first, found->second.bytes, true);
    quarantine_.push_back(found->first);
    quarantined_ += found->second.bytes;
    while (quarantine_.size() > 1 &&
           (quarantined_ > quarantine_limit || quarantine_.size() > 4096)) {
      const allocation oldest = blocks_.extract(quarantine_.front()).mapped();
      quarantine_.pop_front();
      quarantined_ -= oldest.bytes;
      std::free(const_cast<char*>(oldest.first));
    }
    return true;
  }

  /// The last block that starts at or before `address`. It may also end before it.
  std::optional<allocation> at_or_before(const void* address) {
    const std::shared_lock lock(mutex_);
    const auto after = blocks_.upper_bound(static_cast<const char*>(address));
    if (after == blocks_.begin()) return std::nullopt;
    return std::prev(after)->second;
  }

 private:
  static constexpr std::size_t quarantine_limit = std::size_t{256} << 20;

  std::shared_mutex mutex_;
  std::map<const char*, allocation> blocks_;
  std::deque<const char*> quarantine_;
  std::size_t used_ = 0;
  std::size_t quarantined_ = 0;
};

}  // namespace wavemma::detail::model
