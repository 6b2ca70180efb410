// A workgroup's shared memory. Static variables are thread_local, since a thread runs one workgroup
// at a time; each gets an offset in a pretend LDS when its declaration is first reached.
#pragma once

#include <wavemma/target/target.hpp>
#include <wavemma_model/fiber.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace wavemma::detail::model {

class shared_memory {
 public:
  static constexpr std::size_t capacity = this_target().shared_bytes;

  struct region {
    const char* first;
    std::size_t bytes;
    std::size_t offset;
  };

  static shared_memory& of_this_thread() {
    static thread_local shared_memory memory;
    return memory;
  }

  /// A variable at namespace scope is declared once, on the main thread, but lies at the same
  /// distance from any other thread_local on every thread.
  static void declare_globally(const void* first, std::size_t bytes) {
    globals().push_back({nullptr, bytes, distance_to(first)});
  }

  void begin_workgroup(std::size_t dynamic_bytes) {
    regions_.clear();
    used_ = 0;
    set_forbidden(dynamic(), capacity, true);
    set_forbidden(dynamic(), dynamic_bytes, false);
    declare(dynamic(), dynamic_bytes);
  }

  void declare(void* first, std::size_t bytes) {
    for (const region& known : regions_) {
      if (known.first == first) return;
    }
    // A GPU hands over whatever the last workgroup left. 0xFF bytes read as NaN.
    std::memset(first, 0xFF, bytes);
    add(first, bytes);
  }

  /// The variable that `address` is in or just past, or null.
  const region* find(const void* address) {
    const auto* byte = static_cast<const char*>(address);
    const region* just_past = nullptr;
    for (const region& known : regions_) {
      if (byte >= known.first && byte < known.first + known.bytes) return &known;
      if (byte == known.first + known.bytes) just_past = &known;
    }
    for (const region& global : globals()) {
      const std::size_t inside = distance_to(address) - global.offset;
      if (inside < global.bytes) return add(byte - inside, global.bytes);
    }
    return byte >= dynamic() && byte < dynamic() + capacity ? regions_.data() : just_past;
  }

  [[nodiscard]] char* dynamic() const { return buffer_->bytes.data(); }
  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  struct alignas(1024) buffer {
    std::array<char, capacity> bytes;
  };

  static std::vector<region>& globals() {
    static std::vector<region> all;
    return all;
  }

  static std::size_t distance_to(const void* address) {
    static thread_local const char anchor = 0;
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(&anchor);
  }

  const region* add(const void* first, std::size_t bytes) {
    const std::size_t alignment = std::min<std::size_t>(bytes == 0 ? 1 : bytes & -bytes, 16);
    const std::size_t offset = (used_ + alignment - 1) / alignment * alignment;
    used_ = offset + bytes;
    return &regions_.emplace_back(region{static_cast<const char*>(first), bytes, offset});
  }

  std::unique_ptr<buffer> buffer_ = std::make_unique<buffer>();
  std::vector<region> regions_;
  std::size_t used_ = 0;
};

}  // namespace wavemma::detail::model
