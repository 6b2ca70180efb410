// A workgroup's shared memory. Static variables are thread_local, since a thread runs one workgroup
// at a time; each gets an offset in a pretend LDS when its declaration is first reached.
#pragma once

#include <wavemma/target/target.hpp>
#include <wavemma_model/fiber.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wavemma::detail::model {

class shared_memory {
 public:
  static constexpr std::size_t capacity = this_target().shared_bytes;
  /// What a kernel may declare, or be launched with unless it asks for more.
  static constexpr std::size_t default_limit = this_target().is_nvidia() ? 48 * 1024 : capacity;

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
    globals_ = new global{distance_to(first), bytes, globals_};
  }

  void begin_workgroup(std::size_t dynamic_bytes) {
    regions_.clear();
    used_ = 0;
    set_forbidden(dynamic(), capacity, true);
    set_forbidden(dynamic(), dynamic_bytes, false);
    declare(dynamic(), dynamic_bytes);
  }

  /// False if this workgroup has the variable already.
  bool declare(void* first, std::size_t bytes) {
    for (const region& known : regions_) {
      if (known.first == first) return false;
    }
    // A GPU hands over whatever the last workgroup left. 0xFF bytes read as NaN.
    std::memset(first, 0xFF, bytes);
    add(first, bytes);
    return true;
  }

  /// The variable that `address` is in or just past, or null.
  const region* find(const void* address) {
    const auto* byte = static_cast<const char*>(address);
    const region* just_past = nullptr;
    for (const region& known : regions_) {
      if (byte >= known.first && byte < known.first + known.bytes) return &known;
      if (byte == known.first + known.bytes) just_past = &known;
    }
    for (const global* each = globals_; each != nullptr; each = each->earlier) {
      const std::size_t inside = distance_to(address) - each->distance;
      if (inside < each->bytes) return add(byte - inside, each->bytes);
    }
    return byte >= dynamic() && byte < dynamic() + capacity ? regions_.data() : just_past;
  }

  /// The same place in another thread's.
  template <class T>
  T* same_in(shared_memory& other, T* address) {
    const auto bits = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
    const bool is_dynamic = bits(address) - bits(dynamic()) < capacity;
    return reinterpret_cast<T*>(bits(address) + (is_dynamic
                                                     ? bits(other.dynamic()) - bits(dynamic())
                                                     : bits(&other) - bits(this)));
  }

  [[nodiscard]] char* dynamic() { return buffer_[0].bytes.data(); }
  [[nodiscard]] std::size_t used() const { return used_; }
  /// Once a variable has been declared.
  [[nodiscard]] std::size_t used_statically() const { return used_ - regions_[1].offset; }

 private:
  struct alignas(1024) buffer {
    std::array<char, capacity> bytes;
  };

  struct global {
    std::size_t distance;
    std::size_t bytes;
    const global* earlier;
  };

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

  static inline const global* globals_ = nullptr;
  std::vector<buffer> buffer_ = std::vector<buffer>(1);
  std::vector<region> regions_;
  std::size_t used_ = 0;
};

}  // namespace wavemma::detail::model
