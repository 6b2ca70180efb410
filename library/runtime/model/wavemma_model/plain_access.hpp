// Checks the accesses that a program makes through its own pointers, as the hooks tell of them.
#pragma once

#include <wavemma_model/flags.hpp>
#include <wavemma_model/queues.hpp>

namespace wavemma::detail::model {

/// Words among a kernel's arguments that may point to the host's memory. The rest are null.
using host_pointers = std::array<const void*, 8>;

/// Whether a word could be the address of something on the host's heap or stack.
[[gnu::always_inline]] inline bool looks_like_host_pointer(const void* word) {
  const auto bits = reinterpret_cast<std::uintptr_t>(word);
  return bits >> 46U != 0 && bits >> 48U == 0 && !device_memory::holds(word);
}

class plain_access {
 public:
  /// The model's own heap looks like the host's, so only addresses that the host gave are known.
  static void watch_for(const host_pointers& arguments) {
    arguments_ = arguments;
    for (const void* const each : arguments) {
      if (each != nullptr) scattered_memory::mark(each, 1);
    }
  }

  /// Most calls are for a stack, or come from host code, and end here.
  [[gnu::always_inline]] static void hook(const void* address, std::size_t bytes, use kind,
                                          bool is_aligned, const void* code) {
    if (device_memory::holds(address) || shared_memory::holds(address) ||
        scattered_memory::may_hold(address)) {
      check(address, bytes, kind, is_aligned, code);
    }
  }

  /// A flag may be a `__device__` variable too, which is in no range.
  [[gnu::always_inline]] static void volatile_hook(const void* address, std::size_t bytes, use kind,
                                                   const void* code) {
    in_kernel_code() ? check_volatile(access_at(address, bytes, kind, code))
                     : note_host_flag(address);
  }

  /// The access is to a type of this alignment, which the address lacks.
  [[gnu::cold]] WAVEMMA_UNWATCHED static void misaligned_hook(const void* address,
                                                              std::size_t alignment, use kind,
                                                              const void* code) {
    if (!in_kernel_code() || !this_workgroup().checks()) return;
    // A GPU keeps most local arrays in registers, where they have no alignment.
    if (!shared_memory::holds(address) && device_memory::block_near(address) == nullptr) return;
    const std::size_t widest = alignment < 16 ? alignment : 16;
    require_aligned(access_at(address, widest, kind, code), widest);
  }

  /// `operation` makes the access, sets `old`, and says whether it changed the value.
  template <class Operation>
  [[gnu::always_inline]] static void atomic_hook(const volatile void* address, std::size_t bytes,
                                                 use kind, int order, const void* code,
                                                 const void* old, Operation operation) {
    const void* const plain = const_cast<const void*>(address);
    // Single bytes elsewhere are the guards of static variables.
    const bool watched =
        (bytes > 1 || device_memory::holds(plain) || shared_memory::holds(plain)) &&
        in_kernel_code();
    if (watched) flags::before(access_at(plain, bytes, kind, code), order >= __ATOMIC_RELEASE);
    if (!watched && device_memory::holds(plain)) note_host_flag(plain);
    const bool changed = operation();
    if (watched && !is_read(kind)) replay::of_this_thread().note_replaced(plain, old, changed);
    if (watched) flags::after(plain);
    if (watched && changed) polls::note_progress();
  }

 private:
  [[gnu::always_inline]] static access access_at(const void* address, std::size_t bytes, use kind,
                                                 const void* code) {
    return {static_cast<const char*>(address), bytes, kind, places::of_code(code), this_lane().id};
  }

  [[gnu::noinline]] WAVEMMA_UNWATCHED static void check(const void* address, std::size_t bytes,
                                                        use kind, bool is_aligned,
                                                        const void* code) {
    if (bytes == 0 || own_accesses::active) return;
    if (workgroup::current == nullptr) check_on_host(address, bytes, kind, code);
    if (!in_kernel_code()) return;
    const access made = access_at(address, bytes, kind, code);
    const allocation* const block = device_memory::block_near(address);
    if (block == nullptr && !device_memory::holds(address) && !shared_memory::holds(address)) {
      check_stray(made);
      return;
    }
    // A loop that lacks its volatile must still end, so that the race is reported.
    if (kind == use::read && address == last_address_) {
      if (++repeats_ > 4096) polls::poll(made);
    } else {
      last_address_ = address;
      repeats_ = 0;
      polls::note_progress();
    }
    workgroup& group = this_workgroup();
    if (!group.checks()) return;
    // The compilers promise no more than 8 bytes here.
    if (is_aligned && needs_alignment) require_aligned(made, bytes < 8 ? bytes : 8);
    if (kind == use::read && shared_memory::holds(address)) require_held(address, made.where);
    race_detector::check(made, group.memory());
    if (kind == use::read) {
      group.running_lane().last_load = address;
      group.running_lane().last_load_place = made.where;
    }
    if (kind != use::read || bytes % sizeof(void*) != 0 || bytes > 32 || block == nullptr ||
        __atomic_load_n(&block->kernels_stored_words, __ATOMIC_RELAXED)) {
      return;
    }
    for (std::size_t at = 0; at < bytes; at += sizeof(void*)) {
      const void* word = nullptr;
      __builtin_memcpy(static_cast<void*>(&word), made.address + at, sizeof word);
      if (looks_like_host_pointer(word)) note_loaded(word);
    }
  }

  /// A table or a struct that the host copied may hold its own pointers.
  [[gnu::cold]] static void note_loaded(const void* word) {
    const own_accesses own;
    if (word == loaded_) return;
    // Numbers can look like addresses too, and must not fill the filter.
    unsigned char resident = 0;
    const auto size = static_cast<std::uintptr_t>(getpagesize());
    const char* const page =
        static_cast<const char*>(word) - (reinterpret_cast<std::uintptr_t>(word) % size);
    if (mincore(const_cast<char*>(page), 1, &resident) != 0) return;
    loaded_ = word;
    scattered_memory::mark(word, 1);
  }

  WAVEMMA_UNWATCHED static void check_stray(const access& made) {
    // Every unused place in the list is null.
    if (made.address == nullptr || made.address == models_) return;
    bool is_given = made.address == loaded_;
    const auto* const arguments = reinterpret_cast<const void* const*>(&arguments_);
    for (std::size_t i = 0; i < std::tuple_size_v<host_pointers>; ++i) {
      is_given = is_given || made.address == arguments[i];
    }
    Dl_info image;  // A static variable may be a `__device__` one.
    if (!is_given || !this_workgroup().checks() || dladdr(made.address, &image) != 0) return;
    // Padding can hold a stale address, which the model's own containers may have been given since.
    const own_accesses own;
    if (!places::is_in_model(made.where)) refuse_unallocated(made);
    models_ = made.address;
  }

  [[gnu::always_inline]] static void check_on_host(const void* address, std::size_t bytes, use kind,
                                                   const void* code) {
    const allocation* const block = device_memory::block_near(address);
    if (block == nullptr) return;
    if (block->device_only) {
      if (block != refused_) refuse_host(block, kind, code);
      return;
    }
    const auto at = static_cast<std::size_t>(static_cast<const char*>(address) - block->first);
    if (!queues::is_busy() || block->freed || at >= block->bytes) return;
    constexpr std::size_t size = shadow_page::size;
    const shadow_page& page = block->pages[at / size];
    const std::size_t end = (at % size) + bytes;
    if (page.queued() != nullptr) {
      queues::check_host(page, at % size, end < size ? end : size, kind, places::of_code(code));
    }
  }

  /// Host code that polls a flag has its own way to wait for kernels.
  [[gnu::noinline]] WAVEMMA_UNWATCHED static void note_host_flag(const void* address) {
    if (workgroup::current != nullptr || own_accesses::active) return;
    const own_accesses own;
    if (device_memory::block_near(address) != nullptr) queues::host_waits_for_all();
  }

  [[gnu::cold, gnu::noinline]] static void refuse_host(const allocation* block, use kind,
                                                       const void* code) {
    const own_accesses own;
    if (!settings().checks) return;
    // Finding a line is slow, and a loop may take turns among several blocks.
    static thread_local int refusals = 0;
    refused_ = block;
    if (++refusals > 16) return;
    fault_log::report(
        {places::users_line(places::describe(places::of_code(code)).site),
         text("host code %s an allocation of %zu bytes from hipMalloc",
              is_read(kind) ? "reads" : "writes", block->bytes),
         "Only kernels may use it. Call hipMemcpy, or take it from hipMallocManaged."},
        "host code");
  }

  /// Between waves, volatile accesses are flags, and do not race. But where several lanes each fold
  /// one element of an array into another, as in a reduction, they are data.
  static bool is_combining(const access& made) {
    const own_accesses own;
    workgroup& group = this_workgroup();
    auto& reads = group.running_lane().volatile_reads;
    if (made.kind == use::volatile_read) {
      reads[2] = std::exchange(reads[1], std::exchange(reads[0], made.address));
      return false;
    }
    bool own_element = false;
    bool other_element = false;
    for (const char*& read : reads) {
      own_element = own_element || read == made.address;
      other_element =
          other_element || (read != made.address && read != nullptr &&
                            group.memory().find(read) == group.memory().find(made.address));
      read = nullptr;
    }
    wave& w = group.running_wave();
    if (!own_element || !other_element || group.order().fenced(w.id, reach::workgroup) != nullptr ||
        group.order().fenced(w.id, reach::device) != nullptr) {
      return false;
    }
    if (w.combining_lane < 0) w.combining_lane = made.lane;
    return w.combining_lane != made.lane;
  }

  [[gnu::noinline]] static void check_volatile(const access& made) {
    if (this_lane().stack.holds(made.address)) return;
    if (made.kind == use::volatile_write) polls::note_progress();
    if (shared_memory::holds(made.address)) {
      // AMD's lanes make each access together, and the compiler keeps volatile ones in order.
      if constexpr (!this_target().is_nvidia()) {
        // A place counts down as the code goes on.
        this_workgroup().suspend({"", {"", static_cast<int>(~made.where / 2)}, quorum::in_step});
      }
      if (this_workgroup().checks() && is_combining(made)) {
        race_detector::check({made.address, made.bytes, use::write, made.where, made.lane},
                             this_workgroup().memory());
        return;
      }
    }
    flags::before(made, false);
    if (made.kind == use::volatile_write) return;
    // The read follows the hook, and another thread could set the flag in between.
    this_workgroup().deferred().acquire_later(made.address, flags::after);
  }

  static inline host_pointers arguments_{};
  static inline thread_local const void* loaded_ = nullptr;
  /// The last watched address that proved to be the model's own.
  static inline thread_local const void* models_ = nullptr;
  static inline thread_local const allocation* refused_ = nullptr;
  static constexpr bool needs_alignment = this_target().needs_alignment();
  static inline thread_local const void* last_address_ = nullptr;
  static inline thread_local unsigned repeats_ = 0;
};

/// What wavemma-cxx makes of memcpy, memmove and memset, for which g++ calls no hook.
[[gnu::noinline]] WAVEMMA_UNWATCHED inline void check_block(void* to, const void* from,
                                                            std::size_t bytes) {
  plain_access::hook(from, bytes, use::read, false, __builtin_return_address(0));
  plain_access::hook(to, bytes, use::write, false, __builtin_return_address(0));
}
[[gnu::always_inline]] inline void* checked_memcpy(void* to, const void* from, std::size_t bytes) {
  check_block(to, from, bytes);
  return std::memcpy(to, from, bytes);
}
[[gnu::always_inline]] inline void* checked_memmove(void* to, const void* from, std::size_t bytes) {
  check_block(to, from, bytes);
  return std::memmove(to, from, bytes);
}
[[gnu::always_inline]] inline void* checked_memset(void* to, int value, std::size_t bytes) {
  check_block(to, nullptr, bytes);
  if (is_pattern(static_cast<unsigned char>(value)) && workgroup::current != nullptr) {
    workgroup::current->note_pattern_as_data();
  }
  return std::memset(to, value, bytes);
}

}  // namespace wavemma::detail::model
