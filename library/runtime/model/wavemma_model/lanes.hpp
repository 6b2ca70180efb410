// What a running lane can ask of the model. HIP's device functions are built on these.
#pragma once

#include <wavemma_model/workgroup.hpp>

namespace wavemma::detail::model {

[[noreturn, gnu::cold]] inline void refuse_host_call() {
  std::fputs("wavemma model: a device function was called outside a kernel.\n", stderr);
  std::abort();
}

/// The running workgroup. Device functions are ordinary functions here, so host code can call one.
[[gnu::always_inline]] inline workgroup& this_workgroup() {
  if (workgroup::current == nullptr) refuse_host_call();
  return *workgroup::current;
}
WAVEMMA_UNWATCHED inline wave& this_wave() { return this_workgroup().running_wave(); }
WAVEMMA_UNWATCHED inline lane& this_lane() { return this_workgroup().running_lane(); }

/// Chooses the side of a function that tests `__CUDA_ARCH__`.
constexpr bool on_device() {
  return __builtin_is_constant_evaluated() || workgroup::current != nullptr;
}

/// Takes the place of a host's side for which the device's declarations will not do.
[[noreturn, gnu::cold]] inline void refuse_host_side(const char* need,
                                                     call_site site = call_site::here()) {
  std::fprintf(stderr,
               "%s:%d: error: the model cannot run this function on the host, which needs its own "
               "side of %s. Outside a function's body, the model has only the __CUDA_ARCH__ "
               "branch. Declare it alike for both sides, or test the macro in the body.\n",
               site.file, site.line, need);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

/// Reports a fault of the running lane, and ends its workgroup.
[[noreturn, gnu::cold]] inline void fail(const fault& found) {
  this_workgroup().fail(found, this_lane().id);
  std::abort();
}

/// Waits for the whole workgroup. Returns how many threads passed a true predicate.
inline int barrier(const char* name, call_site site, bool predicate = false,
                   bool joins_cluster = false) {
  this_workgroup().suspend({name, site, quorum::workgroup, nullptr, &predicate, 0, joins_cluster});
  return this_workgroup().barrier_count();
}

inline void gather_values(wave& w, lane_mask lanes) {
  w.gave = lanes;
  for (; lanes != 0; lanes &= lanes - 1) {
    w.values[first_of(lanes)] = w.payload<std::uint64_t>(first_of(lanes));
  }
}

/// Gives a value and gets those of the lanes that are at the same call: the result's `gave` says
/// which, and its `values` holds them until this lane next suspends.
inline const wave& exchange(const char* name, call_site site, std::uint64_t value,
                            lane_mask awaited = 0, quorum needs = quorum::active_lanes) {
  this_workgroup().suspend({name, site, needs, gather_values, &value, awaited});
  return this_wave();
}

/// Waits for the whole wave, inside a call to the library.
WAVEMMA_UNWATCHED inline void suspend_in_call(void (*run)(wave&, lane_mask), void* payload) {
  const lane& self = this_lane();
  this_workgroup().suspend({self.call_name, self.call_place, quorum::whole_wave, run, payload});
}

inline const wave& gather_in_call(std::uint64_t value) {
  suspend_in_call(gather_values, &value);
  return this_wave();
}

/// For an instruction that the hardware would refuse.
inline void require_aligned(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) {
    fail({this_lane().call_place,
          text("an access at %p must be aligned to %zu bytes", address, bytes),
          "Align the pointer to its element type, and to 16 bytes where that was promised."});
  }
}

/// Lets other lanes and waves run, so that a loop that polls memory can end.
inline void yield() { this_workgroup().suspend({"a poll of memory", {}, quorum::nobody}); }

/// What `__cluster_dims__` and `__launch_bounds__` become: a kernel's first statements.
inline void declare_cluster_dims(unsigned x = 1, unsigned y = 1, unsigned z = 1,
                                 call_site site = call_site::here()) {
  if (y != 1 || z != 1) {
    fail({site, "the model has clusters along x only", "Use __cluster_dims__(n, 1, 1)."});
  }
  if (static_cast<int>(x) != this_workgroup().peers().size()) this_workgroup().withdraw({x, 0});
}
inline void declare_launch_bounds(unsigned threads, unsigned /*blocks*/ = 0,
                                  unsigned /*cluster*/ = 0) {
  if (blockDim.x * blockDim.y * blockDim.z > threads) this_workgroup().withdraw({0, threads});
}

/// The first statement of a device function that names the wave's size or a place in it.
WAVEMMA_UNWATCHED inline void note_wave_size() {
  if (workgroup::current != nullptr) workgroup::current->require_launchers_lanes();
}

/// What `extern __shared__ T name[];` is bound to.
struct dynamic_shared {
  template <class Array>
  operator Array&() const {
    return *reinterpret_cast<Array*>(shared_memory::of_this_thread().dynamic());
  }
};

inline void declare_shared(const void* first, call_site site) {
  shared_memory& memory = this_workgroup().memory();
  if (!memory.declare(first)) return;
  if (memory.used() > shared_memory::capacity) {
    fail({site,
          text("with this variable the workgroup has %zu bytes of shared memory; the GPU has %zu",
               memory.used(), shared_memory::capacity),
          "Use smaller tiles or fewer stages."});
  }
  if (memory.used_statically() > shared_memory::default_limit) {
    fail({site,
          text("with this variable the kernel declares %zu bytes of shared memory; nvcc allows %zu",
               memory.used_statically(), shared_memory::default_limit),
          "Use dynamic shared memory, and raise its limit with hipFuncSetAttribute."});
  }
  if (memory.used() > memory.limit() && settings().checks) {
    fail({site,
          text("with this variable and %zu dynamic bytes the workgroup has %zu bytes of shared "
               "memory; this kernel may have %zu",
               memory.dynamic_bytes(), memory.used(), memory.limit()),
          "Raise hipFuncAttributeMaxDynamicSharedMemorySize with hipFuncSetAttribute."});
  }
}

/// Follows the declaration of each static `__shared__` variable.
struct shared_variable {
  template <class T>
  explicit shared_variable(T& variable, call_site site = call_site::here()) noexcept {
    if (workgroup::current == nullptr) return;  // It is at namespace scope.
    declare_shared(
        const_cast<const void*>(static_cast<const volatile void*>(std::addressof(variable))), site);
  }
};

}  // namespace wavemma::detail::model
