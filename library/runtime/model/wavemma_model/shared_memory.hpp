// A workgroup's shared memory. A thread runs one workgroup at a time, and has a range of addresses
// with a wide slot for each variable, so that an index out of bounds lands in no other variable.
// A variable also gets an offset in a pretend LDS when its declaration is first reached.
#pragma once

#include <wavemma/target/target.hpp>
#include <wavemma_model/fiber.hpp>
#include <wavemma_model/shadow.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace wavemma::detail::model {

class shared_memory {
 public:
  static constexpr std::size_t capacity = this_target().shared_bytes;
  /// What a kernel may declare, or be launched with unless it asks for more.
  static constexpr std::size_t default_limit = this_target().is_nvidia() ? 48 * 1024 : capacity;

  /// A GPU hands over whatever the last workgroup left. These bytes read as NaN.
  static constexpr char fresh_byte = '\xFF';

  struct region {
    const char* first;  // Null until this workgroup has the variable.
    std::size_t bytes;
    std::size_t offset;
  };

  shared_memory() { base_ = own_base_; }
  shared_memory(const shared_memory&) = delete;
  shared_memory(shared_memory&&) = delete;
  shared_memory& operator=(const shared_memory&) = delete;
  shared_memory& operator=(shared_memory&&) = delete;
  ~shared_memory() {
    in_use_.forget_accesses();
    std::free(regions_);
    set_forbidden(dynamic(), capacity, false);
    munmap(own_base_, slots * slot_bytes);
  }

  static shared_memory& of_this_thread() {
    static thread_local shared_memory memory;
    return memory;
  }

  /// Whether this is in the running thread's range, be it in a variable or between two.
  [[gnu::always_inline]] static bool holds(const void* address) {
    const auto base = reinterpret_cast<std::uintptr_t>(base_);
    return reinterpret_cast<std::uintptr_t>(address) - base < slots * slot_bytes && base != 0;
  }

  /// Gives a variable its slot, which is the same on every thread.
  [[gnu::cold]] static std::size_t new_slot(std::size_t bytes) {
    static std::mutex mutex;
    static std::size_t count = 1;  // The first is the dynamic memory's.
    const std::lock_guard lock(mutex);
    if (count == slots) throw std::bad_alloc();
    sizes_[count] = bytes;
    return count++;
  }

  /// Aligned for any tile. Slots start in different sets of the cache.
  [[nodiscard]] char* start_of(std::size_t slot) const {
    return own_base_ + (slot * slot_bytes) + (slot_bytes / 4) + (slot % 32 * 1024);
  }

  /// `limit` is for static and dynamic memory together.
  void begin_workgroup(std::size_t dynamic_bytes, std::size_t limit, char fill) {
    limit_ = limit;
    fill_ = fill;
    for (const std::size_t slot : declared_) regions_[slot].first = nullptr;
    declared_.clear();
    in_use_.forget_accesses();
    std::memset(static_cast<void*>(pages_), 0,
                ((std::min(used_, capacity) / 1024) + 1) * sizeof *pages_);
    used_ = 0;
    set_forbidden(dynamic(), capacity, true);
    set_forbidden(dynamic(), dynamic_bytes, false);
    add(0, dynamic_bytes);
  }

  /// False if this workgroup has the variable already.
  bool declare(const void* first) {
    const std::size_t slot = slot_of(first);
    if (regions_[slot].first != nullptr) return false;
    add(slot, sizes_[slot]);
    return true;
  }

  /// The variable that `address` is in or near, or null. One at namespace scope joins the workgroup
  /// only now.
  [[gnu::always_inline]] const region* find(const void* address) {
    const std::size_t slot = slot_of(address);
    if (slot >= slots) return nullptr;
    if (regions_[slot].first == nullptr) add(slot, sizes_[slot]);
    return &regions_[slot];
  }

  /// The same place in another thread's.
  template <class T>
  T* same_in(const shared_memory& other, T* address) const {
    return reinterpret_cast<T*>(other.own_base_ +
                                (reinterpret_cast<const char*>(address) - own_base_));
  }

  /// What PTX's shared addresses count from.
  [[nodiscard]] const char* origin() const { return own_base_; }
  [[nodiscard]] char* dynamic() const { return start_of(0); }
  [[nodiscard, gnu::always_inline]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t used_statically() const { return used_ - dynamic_end(); }
  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t dynamic_bytes() const { return regions_[0].bytes; }

  /// The shadow of the pretend LDS.
  [[nodiscard, gnu::always_inline]] shadow_page* pages() { return pages_; }
  [[nodiscard, gnu::always_inline]] shadow_page::list& pages_in_use() { return in_use_; }

 private:
  static constexpr std::size_t slots = 8192;
  static constexpr std::size_t slot_bytes = std::size_t{1024} * 1024;
  static_assert(capacity <= slot_bytes / 2);

  static char* reserve() {
    void* const range = mmap(nullptr, slots * slot_bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) throw std::bad_alloc();
    madvise(range, slots * slot_bytes, MADV_NOHUGEPAGE);
    madvise(range, slots * slot_bytes, MADV_DONTDUMP);
    return static_cast<char*>(range);
  }

  [[nodiscard, gnu::always_inline]] std::size_t slot_of(const void* address) const {
    return (reinterpret_cast<std::uintptr_t>(address) -
            reinterpret_cast<std::uintptr_t>(own_base_)) /
           slot_bytes;
  }

  [[nodiscard]] std::size_t dynamic_end() const {
    return declared_.size() > 1 ? regions_[declared_[1]].offset : used_;
  }

  void add(std::size_t slot, std::size_t bytes) {
    const own_accesses own;
    const std::size_t alignment = std::min<std::size_t>(bytes == 0 ? 1 : bytes & -bytes, 16);
    const std::size_t offset = (used_ + alignment - 1) / alignment * alignment;
    used_ = offset + bytes;
    regions_[slot] = {start_of(slot), bytes, offset};
    declared_.push_back(slot);
    std::memset(start_of(slot), fill_, std::min(bytes, capacity));
  }

  static inline thread_local char* base_ = nullptr;
  static inline std::size_t sizes_[slots];
  char* own_base_ = reserve();
  region* regions_ = static_cast<region*>(std::calloc(slots, sizeof(region)));
  std::vector<std::size_t> declared_;
  std::size_t used_ = 0;
  std::size_t limit_ = 0;
  char fill_ = fresh_byte;
  shadow_page pages_[(capacity / shadow_page::size) + 1]{};
  shadow_page::list in_use_;
};

/// What a static `__shared__` variable is bound to. The lambda's type tells declarations apart.
template <class T, class Lambda>
T& shared_storage(Lambda /*unique*/) noexcept {
  static const std::size_t slot = shared_memory::new_slot(sizeof(T));
  return *reinterpret_cast<T*>(shared_memory::of_this_thread().start_of(slot));
}

}  // namespace wavemma::detail::model
