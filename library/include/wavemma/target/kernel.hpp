// What a kernel's declaration and its start need, in each compiler's spelling.
#pragma once

#include <wavemma/target/back_end.hpp>

/// Put this before a kernel parameter that is, or holds, a `tile_source`, and make it const.
#if defined(WAVEMMA_CUDA)
#define WAVEMMA_IN_PLACE __grid_constant__
#else
#define WAVEMMA_IN_PLACE
#endif

/// Put this before a kernel's name to run each `n` neighbours along x as a cluster, on a target
/// that has clusters. The grid's x must be a multiple of `n`.
#if defined(WAVEMMA_NVIDIA_DEVICE) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define WAVEMMA_CLUSTER(n) __cluster_dims__(n, 1, 1)
#elif defined(WAVEMMA_MODEL)
#define WAVEMMA_CLUSTER(n) __cluster_dims__(::wavemma::detail::has_tma ? (n) : 1, 1, 1)
#else
#define WAVEMMA_CLUSTER(n)
#endif

namespace wavemma {

/// The launch's dynamic shared memory as a T, such as a pipeline's `storage`, aligned for any tile.
template <class T>
WAVEMMA_DEVICE T& dynamic_shared() {
#if defined(__HIP__) || defined(WAVEMMA_CUDA) || defined(WAVEMMA_MODEL)
  extern __shared__ __attribute__((aligned(1024))) unsigned char wavemma_dynamic_memory[];
#else
  extern unsigned char wavemma_dynamic_memory[];
#endif
  return *reinterpret_cast<T*>(&wavemma_dynamic_memory[0]);
}

namespace detail {

#if !defined(WAVEMMA_RTC)
/// Host code: the first launch bound that the device's code has. `own` is this pass's, which can
/// differ only on NVIDIA.
template <class... Arguments>
int launch_bound_of([[maybe_unused]] void (*kernel)(Arguments...), [[maybe_unused]] int own) {
#if defined(WAVEMMA_CUDA)
  // Remembered, since asking takes a microsecond. On an error, the launch will fail too.
  thread_local struct {
    void (*kernel)(Arguments...);
    int device;
    int bound;
  } last{};
  int device = 0;
  cudaGetDevice(&device);
  if (last.kernel != kernel || last.device != device || last.bound == 0) {
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernel);
    last = {kernel, device, attributes.maxThreadsPerBlock};
  }
  return last.bound;
#else
  return own;
#endif
}
#endif

/// The workgroup's number along x.
WAVEMMA_DEVICE uint32_t workgroup_index() {
#if defined(__HIP__)
  return __builtin_amdgcn_workgroup_id_x();
#elif defined(WAVEMMA_CUDA) || defined(WAVEMMA_MODEL)
  return blockIdx.x;
#else
  return 0;
#endif
}

/// A kernel that was launched to overlap the one before calls this before it touches memory.
WAVEMMA_DEVICE void wait_for_earlier_kernels() {
#if defined(WAVEMMA_NVIDIA_DEVICE) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Once every workgroup has said this, such a kernel may start.
WAVEMMA_DEVICE void let_later_kernels_start() {
#if defined(WAVEMMA_NVIDIA_DEVICE) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace detail
}  // namespace wavemma
