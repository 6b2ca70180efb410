// The device side of mirroring: what tells lanes apart, and what must not happen twice.
#pragma once

#include <wavemma_cuda/warp.hpp>

#include <cassert>
#include <cstdio>

namespace wavemma::detail::mirror {

WAVEMMA_DEVICE dim3 real_block() {
  return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}

/// For numbers up to 1024. With no branch, it is computed once and moves out of loops.
WAVEMMA_DEVICE unsigned quotient(unsigned a, unsigned b) {
  const float inverse = __builtin_amdgcn_rcpf(static_cast<float>(b));
  return static_cast<unsigned>((static_cast<float>(a) + 0.5F) * inverse) % 2048;
}

/// The z of a block whose warps share waves. The dispatch packet is slow to read, so other blocks
/// read a word of their arguments in its place.
WAVEMMA_DEVICE unsigned layers() {
#if defined(WAVEMMA_AMD_DEVICE)
  using words = const unsigned __attribute__((address_space(4)))*;
  constexpr int group_segment_size = 7;
  const words place = shares_wave() ? (words)__builtin_amdgcn_dispatch_ptr() + group_segment_size
                                    : (words)__builtin_amdgcn_implicitarg_ptr();
  return (*place % most_layers) + 1;
#else
  return 1;
#endif
}

WAVEMMA_DEVICE dim3 block() {
  const dim3 real = real_block();
  if constexpr (!active) return real;
  const unsigned z = layers();
  const unsigned y = quotient(real.z, z);
  const bool shares = shares_wave();
  return {shares ? real.y : real.x / 2, shares ? y : real.y, shares ? z : real.z};
}

WAVEMMA_DEVICE dim3 thread() {
  if constexpr (!active) {
    return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
            __builtin_amdgcn_workitem_id_z()};
  }
  const dim3 size = block();
  const unsigned index = (32 * warp()) + lane();
  const unsigned row = quotient(index, size.x);
  const unsigned layer = quotient(row, size.y);
  return {(index - (row * size.x)) % 1024, (row - (layer * size.y)) % 1024, layer};
}

/// The first argument of __launch_bounds__, in real threads. The others are only hints.
template <class... Hints>
WAVEMMA_CONSTEXPR unsigned real_bound(unsigned threads, Hints... /*hints*/) {
  return lesser(threads * (active ? 2 : 1), most_real_threads);
}

/// Has `x`, `y` and `z`, as HIP's threadIdx does.
template <bool IsThread>
struct coordinates {
  WAVEMMA_DEVICE static dim3 all() { return IsThread ? thread() : block(); }
  WAVEMMA_DEVICE static unsigned get_x() { return all().x; }
  WAVEMMA_DEVICE static unsigned get_y() { return all().y; }
  WAVEMMA_DEVICE static unsigned get_z() { return all().z; }
  __declspec(property(get = get_x)) unsigned x;
  __declspec(property(get = get_y)) unsigned y;
  __declspec(property(get = get_z)) unsigned z;
  WAVEMMA_DEVICE operator dim3() const { return all(); }
  WAVEMMA_DEVICE operator uint3() const { return {get_x(), get_y(), get_z()}; }
};

/// Runs `action` in the original lane alone, and gives its mirror the result.
template <class Action>
WAVEMMA_DEVICE auto once(Action action) {
  decltype(action()) result{};
  if (is_original()) result = action();
  return active ? warp::read("", ~0U, result, lane(), {}) : result;
}

/// A mirror evaluates printf's arguments too, since they may have side effects.
template <class... Arguments>
WAVEMMA_HOST_DEVICE int ignore(const Arguments&... /*arguments*/) {
  return 0;
}
WAVEMMA_DEVICE bool prints() { return is_original(); }
__host__ inline bool prints() { return true; }

}  // namespace wavemma::detail::mirror

static constexpr __device__ wavemma::detail::mirror::coordinates<true> threadIdx{};
static constexpr __device__ wavemma::detail::mirror::coordinates<false> blockDim{};

#undef __launch_bounds__
#define __launch_bounds__(...) \
  __attribute__((amdgpu_flat_work_group_size(1, wavemma::detail::mirror::real_bound(__VA_ARGS__))))

// HIP's own shuffles and votes. Those with a mask come from the CUDA name map.
#define WAVEMMA_SHUFFLE(name)                                             \
  template <class T>                                                      \
  WAVEMMA_DEVICE T wavemma_##name(T value, int operand, int width = 32) { \
    return wavemma_##name##_sync(~0U, value, operand, width);             \
  }
WAVEMMA_SHUFFLE(shfl)
WAVEMMA_SHUFFLE(shfl_up)
WAVEMMA_SHUFFLE(shfl_down)
WAVEMMA_SHUFFLE(shfl_xor)
#undef WAVEMMA_SHUFFLE

WAVEMMA_DEVICE unsigned long long wavemma_ballot(int predicate) {
  return wavemma_ballot_sync(~0U, predicate);
}
WAVEMMA_DEVICE int wavemma_syncthreads_count(int predicate) {
  return __syncthreads_count(predicate != 0 && wavemma::detail::mirror::is_original());
}
WAVEMMA_DEVICE unsigned wavemma_lane_id() { return wavemma::detail::mirror::lane(); }
WAVEMMA_DEVICE unsigned long long wavemma_lanemask_eq() { return 1U << wavemma_lane_id(); }
WAVEMMA_DEVICE unsigned long long wavemma_lanemask_lt() { return wavemma_lanemask_eq() - 1; }
WAVEMMA_DEVICE unsigned long long wavemma_lanemask_gt() { return ~1U << wavemma_lane_id(); }

#define __shfl wavemma_shfl
#define __shfl_up wavemma_shfl_up
#define __shfl_down wavemma_shfl_down
#define __shfl_xor wavemma_shfl_xor
#define __ballot wavemma_ballot
#define __syncthreads_count wavemma_syncthreads_count
#define __lane_id wavemma_lane_id
#define __lanemask_eq wavemma_lanemask_eq
#define __lanemask_lt wavemma_lanemask_lt
#define __lanemask_gt wavemma_lanemask_gt
#define __ballot64 wavemma_ballot

// The compiler finds the strings in printf's arguments only if the call has a literal format, so
// this cannot be a function. It starts with one, so that it may follow `std::` or `(void)`.
#if defined(WAVEMMA_AMD_DEVICE)
WAVEMMA_HOST_DEVICE int wavemma_printed(int count) { return count; }
namespace std {
using ::wavemma_printed;
}  // namespace std
#define printf(...)                                   \
  wavemma_printed(::wavemma::detail::mirror::prints() \
                      ? ::printf(__VA_ARGS__)         \
                      : ::wavemma::detail::mirror::ignore(__VA_ARGS__))
#endif

#if defined(WAVEMMA_AMD_DEVICE)
// The compiler's own header has defined malloc and free, and new and delete on them, by now. So
// what they call gets another name.
#pragma redefine_extname __ockl_dm_alloc wavemma_allocate_once
#pragma redefine_extname __ockl_dm_dealloc wavemma_free_once
extern "C" {
__device__ unsigned long long wavemma_allocate(unsigned long long) __asm__("__ockl_dm_alloc");
__device__ void wavemma_free(unsigned long long) __asm__("__ockl_dm_dealloc");
WAVEMMA_DEVICE unsigned long long wavemma_allocate_once(unsigned long long bytes) {
  return wavemma::detail::mirror::once([=] { return wavemma_allocate(bytes); });
}
WAVEMMA_DEVICE void wavemma_free_once(unsigned long long address) {
  if (wavemma::detail::mirror::is_original()) wavemma_free(address);
}
}

// The twin goes on, but the original's trap ends the kernel.
WAVEMMA_DEVICE void wavemma_assert_fail(const char* test, const char* file, unsigned line,
                                        const char* function) {
  if (wavemma::detail::mirror::is_original()) __assert_fail(test, file, line, function);
}
[[noreturn]] void wavemma_assert_fail(const char*, const char*, unsigned, const char*) noexcept;
#define __assert_fail wavemma_assert_fail
#endif

#define WAVEMMA_ATOMIC(name)                                                          \
  template <class T, class... Operands>                                               \
  WAVEMMA_DEVICE auto wavemma_##name(T* address, Operands... operands)                \
      -> decltype(name(address, operands...)) {                                       \
    return wavemma::detail::mirror::once([&] { return name(address, operands...); }); \
  }
WAVEMMA_ATOMIC(atomicAdd)
WAVEMMA_ATOMIC(atomicSub)
WAVEMMA_ATOMIC(atomicExch)
WAVEMMA_ATOMIC(atomicCAS)
WAVEMMA_ATOMIC(atomicMin)
WAVEMMA_ATOMIC(atomicMax)
WAVEMMA_ATOMIC(atomicAnd)
WAVEMMA_ATOMIC(atomicOr)
WAVEMMA_ATOMIC(atomicXor)
WAVEMMA_ATOMIC(atomicAdd_system)
WAVEMMA_ATOMIC(atomicSub_system)
WAVEMMA_ATOMIC(atomicExch_system)
WAVEMMA_ATOMIC(atomicCAS_system)
WAVEMMA_ATOMIC(atomicMin_system)
WAVEMMA_ATOMIC(atomicMax_system)
WAVEMMA_ATOMIC(atomicAnd_system)
WAVEMMA_ATOMIC(atomicOr_system)
WAVEMMA_ATOMIC(atomicXor_system)
WAVEMMA_ATOMIC(atomicInc)
WAVEMMA_ATOMIC(atomicDec)
WAVEMMA_ATOMIC(unsafeAtomicAdd)
WAVEMMA_ATOMIC(unsafeAtomicMin)
WAVEMMA_ATOMIC(unsafeAtomicMax)
WAVEMMA_ATOMIC(safeAtomicAdd)
WAVEMMA_ATOMIC(safeAtomicMin)
WAVEMMA_ATOMIC(safeAtomicMax)
#undef WAVEMMA_ATOMIC

#define atomicAdd wavemma_atomicAdd
#define atomicSub wavemma_atomicSub
#define atomicExch wavemma_atomicExch
#define atomicCAS wavemma_atomicCAS
#define atomicMin wavemma_atomicMin
#define atomicMax wavemma_atomicMax
#define atomicAnd wavemma_atomicAnd
#define atomicOr wavemma_atomicOr
#define atomicXor wavemma_atomicXor
#define atomicAdd_system wavemma_atomicAdd_system
#define atomicSub_system wavemma_atomicSub_system
#define atomicExch_system wavemma_atomicExch_system
#define atomicCAS_system wavemma_atomicCAS_system
#define atomicMin_system wavemma_atomicMin_system
#define atomicMax_system wavemma_atomicMax_system
#define atomicAnd_system wavemma_atomicAnd_system
#define atomicOr_system wavemma_atomicOr_system
#define atomicXor_system wavemma_atomicXor_system
#define atomicInc wavemma_atomicInc
#define atomicDec wavemma_atomicDec
#define unsafeAtomicAdd wavemma_unsafeAtomicAdd
#define unsafeAtomicMin wavemma_unsafeAtomicMin
#define unsafeAtomicMax wavemma_unsafeAtomicMax
#define safeAtomicAdd wavemma_safeAtomicAdd
#define safeAtomicMin wavemma_safeAtomicMin
#define safeAtomicMax wavemma_safeAtomicMax
