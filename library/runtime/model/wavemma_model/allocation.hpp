// A block of memory that kernels may use, and the list of those that lie among the host's own data.
#pragma once

#include <wavemma_model/shadow.hpp>

#include <utility>

namespace wavemma::detail::model {

struct allocation {
  const char* first;
  std::size_t bytes;
  bool owned;  // False for a variable, or host memory that was registered.
  bool freed;
  std::uint64_t id = 0;  // No other block of this process has it.
  /// Only kernels, copies and fills may use it, so the model knows what is unwritten.
  bool device_only = false;
  shadow_page* pages = nullptr;
  const char* what = "an allocation";
  char fresh_byte = 0;  // What it holds until it is written.
  /// Until then, any pointer in it has come from the host.
  mutable bool kernels_stored_words = false;
};

/// `__device__` variables and registered memory. The list only grows, so lanes need no lock.
class scattered_memory {
 public:
  /// A filter over 4 KiB pages, for the hooks. False for nearly all other addresses.
  [[gnu::always_inline]] static bool may_hold(const void* address) { return mark_of(address); }

  static void mark(const void* first, std::size_t bytes) {
    const auto* const start = static_cast<const char*>(first);
    for (std::size_t at = 0; at < bytes && at < page * marks; at += page)
      mark_of(start + at) = true;
    mark_of(start + bytes - 1) = true;
  }

  /// With no `what`, these bytes only keep variables apart, and nobody may use them.
  [[gnu::cold]] static void add(const void* first, std::size_t bytes, const char* what) {
    if (entry_at(first) != nullptr) return;
    auto* const fresh = new entry{{static_cast<const char*>(first), bytes, false, false}, latest_};
    fresh->block.what = what;
    if (what != nullptr) fresh->block.pages = shadow_page::make(bytes);
    mark(first, bytes);
    while (!__atomic_compare_exchange_n(&latest_, &fresh->earlier, fresh, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
  }

  static void remove(const void* first) {
    entry* const found = entry_at(first);
    if (found == nullptr || found->block.first != first) return;
    shadow_page::destroy(found->block.pages, std::exchange(found->block.bytes, 0));
  }

  /// The block that `address` is in or just outside, or null.
  WAVEMMA_UNWATCHED static const allocation* near(const void* address) {
    const entry* const found = entry_at(address);
    if (found == nullptr) return nullptr;
    return found->block.what != nullptr ? &found->block
                                        : nearest(static_cast<const char*>(address));
  }

 private:
  static constexpr std::size_t page = 4096;
  static constexpr std::size_t marks = 65536;

  struct entry {
    allocation block;
    entry* earlier;
  };

  [[gnu::always_inline]] static bool& mark_of(const void* address) {
    return marks_[reinterpret_cast<std::uintptr_t>(address) / page % marks];
  }

  WAVEMMA_UNWATCHED static entry* entry_at(const void* address) {
    entry* each = __atomic_load_n(&latest_, __ATOMIC_ACQUIRE);
    while (each != nullptr &&
           (address < each->block.first || address >= each->block.first + each->block.bytes)) {
      each = each->earlier;
    }
    return each;
  }

  [[gnu::cold]] WAVEMMA_UNWATCHED static const allocation* nearest(const char* address) {
    const allocation* best = nullptr;
    std::ptrdiff_t least = PTRDIFF_MAX;
    for (const entry* each = latest_; each != nullptr; each = each->earlier) {
      const allocation& block = each->block;
      const std::ptrdiff_t gap =
          address < block.first ? block.first - address : address - (block.first + block.bytes);
      if (block.what == nullptr || block.bytes == 0 || gap >= least) continue;
      least = gap;
      best = &block;
    }
    return best;
  }

  static inline bool marks_[marks];
  static inline entry* latest_ = nullptr;
};

/// wavemma-cxx declares one after each `__device__` or `__constant__` variable, and gaps on each
/// side of an array.
struct device_variable {
  using gap = char[1024];

  template <class T, class... Gaps>
  device_variable(const char* what, T& variable, Gaps&... gaps) noexcept {
    const own_accesses own;
    const volatile void* const first = __builtin_addressof(variable);
    scattered_memory::add(const_cast<const void*>(first), sizeof(T), what);
    (scattered_memory::add(&gaps, sizeof gaps, nullptr), ...);
  }
};

}  // namespace wavemma::detail::model
