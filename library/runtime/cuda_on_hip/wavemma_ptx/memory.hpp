// PTX's loads, stores, atomics and asynchronous copies.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <wavemma_ptx/addresses.hpp>
#include <wavemma_ptx/floats.hpp>

// The model finds the line of an access from the functions that were inlined there.
#define WAVEMMA_ACCESS [[gnu::always_inline]] WAVEMMA_DEVICE

namespace wavemma::detail::ptx {

/// `fresh` is .volatile, or a cache operator that goes past L1.
enum class order : uint8_t { weak, fresh, relaxed, acquire, release, acq_rel };
enum class scope : uint8_t { block, device, system };

template <scope Scope>
WAVEMMA_DEVICE void fence() {
  if constexpr (Scope == scope::block) __threadfence_block();
  if constexpr (Scope == scope::device) __threadfence();
  if constexpr (Scope == scope::system) __threadfence_system();
}

/// What the "memory" clobber asks for.
WAVEMMA_DEVICE void forget_memory() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

template <class T, int Count>
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): g++ ignores this attribute on an alias.
  typedef unsigned_of<sizeof(T)> type __attribute__((vector_size(sizeof(T) * Count), may_alias));
};

/// PTX requires the alignment of the whole vector, and so does the code for AMD.
WAVEMMA_DEVICE void require_alignment([[maybe_unused]] const char* name,
                                      [[maybe_unused]] const char* at,
                                      [[maybe_unused]] size_t bytes,
                                      [[maybe_unused]] call_site site) {
#if defined(WAVEMMA_MODEL)
  if (reinterpret_cast<size_t>(at) % bytes == 0) return;
  model::fail({site,
               model::text("%s has the address %p, which is not aligned to its %zu bytes", name,
                           static_cast<const void*>(at), bytes),
               "Check the offset, and the padding of rows."});
#endif
}

#if defined(WAVEMMA_MODEL)
#define WAVEMMA_SCOPED(call, ...) __atomic_##call##_n(__VA_ARGS__)
#else
#define WAVEMMA_SCOPED(call, ...)                                                          \
  __hip_atomic_##call(__VA_ARGS__, Scope == scope::block    ? __HIP_MEMORY_SCOPE_WORKGROUP \
                                   : Scope == scope::device ? __HIP_MEMORY_SCOPE_AGENT     \
                                                            : __HIP_MEMORY_SCOPE_SYSTEM)
#endif

template <class T, int Count, order Order, scope Scope>
WAVEMMA_ACCESS registers<Count> load(const char* from, call_site site = call_site::here()) {
  using word = unsigned_of<sizeof(T)>;
  using vector = typename vector_of<T, Count>::type;
  require_alignment("ld", from, sizeof(vector), site);
  vector all{};
  if constexpr (Order == order::weak) {
    all = *reinterpret_cast<const vector*>(from);
  } else if constexpr (Order == order::fresh) {
    all = *reinterpret_cast<const volatile vector*>(from);
  } else {
    constexpr int how = Order == order::relaxed ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; ++i) {
      all[i] = WAVEMMA_SCOPED(load, reinterpret_cast<const word*>(from) + i, how);
    }
  }
  registers<Count> loaded;
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) loaded[i] = ptx::bits(ptx::value<T>(all[i]));
  return loaded;
}

template <class T, order Order, scope Scope, int Count>
WAVEMMA_ACCESS void store(char* to, const registers<Count>& stored,
                          call_site site = call_site::here()) {
  using word = unsigned_of<sizeof(T)>;
  using vector = typename vector_of<T, Count>::type;
  require_alignment("st", to, sizeof(vector), site);
  vector all{};
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) all[i] = static_cast<word>(stored[i]);
  if constexpr (Order == order::weak) {
    *reinterpret_cast<vector*>(to) = all;
  } else if constexpr (Order == order::fresh) {
    *reinterpret_cast<volatile vector*>(to) = all;
  } else {
    constexpr int how = Order == order::relaxed ? __ATOMIC_RELAXED : __ATOMIC_RELEASE;
    WAVEMMA_UNROLL
    for (int i = 0; i < Count; ++i) {
      WAVEMMA_SCOPED(store, reinterpret_cast<word*>(to) + i, static_cast<word>(stored[i]), how);
    }
  }
}
#undef WAVEMMA_SCOPED

// An ordered access to a b128 must not tear, as two atomics would. AMD has no atomic so wide, but
// a volatile vector is one instruction, which goes past the caches that are not coherent.
template <order Order>
inline constexpr order whole_order = Order == order::weak ? order::weak : order::fresh;

template <order Order, scope Scope>
WAVEMMA_ACCESS registers<2> load_b128(const char* from, call_site site = call_site::here()) {
  const registers<2> loaded = ptx::load<b64, 2, whole_order<Order>, Scope>(from, site);
  if constexpr (Order == order::acquire) fence<Scope>();
  return loaded;
}

template <order Order, scope Scope>
WAVEMMA_ACCESS void store_b128(char* to, const registers<2>& stored,
                               call_site site = call_site::here()) {
  if constexpr (Order == order::release) fence<Scope>();
  ptx::store<b64, whole_order<Order>, Scope>(to, stored, site);
}

/// Runs an atomic, which is relaxed, between the fences that its order asks for.
template <order Order, scope Scope, class Atomic>
WAVEMMA_ACCESS auto ordered(Atomic atomic) {
  if constexpr (Order == order::release || Order == order::acq_rel) fence<Scope>();
  const auto old = atomic();
  if constexpr (Order == order::acquire || Order == order::acq_rel) fence<Scope>();
  return old;
}

// CUDA's names may be macros, which the translated source can no longer use.
#if defined(WAVEMMA_MODEL)
#define WAVEMMA_AND_SITE , site
#else
#define WAVEMMA_AND_SITE
#endif
#define WAVEMMA_ATOMIC(name, on_device, on_system)                             \
  template <order Order, scope Scope, class T>                                 \
  WAVEMMA_ACCESS T name(char* at, T a, [[maybe_unused]] T b = {},              \
                        [[maybe_unused]] call_site site = call_site::here()) { \
    T* const target = reinterpret_cast<T*>(at);                                \
    return ordered<Order, Scope>([&]() -> T {                                  \
      if constexpr (Scope == scope::system) {                                  \
        return on_system(target, WAVEMMA_OPERANDS WAVEMMA_AND_SITE);           \
      } else {                                                                 \
        return on_device(target, WAVEMMA_OPERANDS WAVEMMA_AND_SITE);           \
      }                                                                        \
    });                                                                        \
  }
#define WAVEMMA_OPERANDS a
WAVEMMA_ATOMIC(fetch_add, atomicAdd, atomicAdd_system)
WAVEMMA_ATOMIC(fetch_min, atomicMin, atomicMin_system)
WAVEMMA_ATOMIC(fetch_max, atomicMax, atomicMax_system)
WAVEMMA_ATOMIC(fetch_and, atomicAnd, atomicAnd_system)
WAVEMMA_ATOMIC(fetch_or, atomicOr, atomicOr_system)
WAVEMMA_ATOMIC(fetch_xor, atomicXor, atomicXor_system)
WAVEMMA_ATOMIC(fetch_exch, atomicExch, atomicExch_system)
// NOLINTBEGIN(bugprone-branch-clone): the table refuses .sys for these two.
WAVEMMA_ATOMIC(fetch_inc, atomicInc, atomicInc)
WAVEMMA_ATOMIC(fetch_dec, atomicDec, atomicDec)
// NOLINTEND(bugprone-branch-clone)
#undef WAVEMMA_OPERANDS
#define WAVEMMA_OPERANDS a, b
WAVEMMA_ATOMIC(fetch_cas, atomicCAS, atomicCAS_system)
#undef WAVEMMA_OPERANDS
#undef WAVEMMA_ATOMIC
#undef WAVEMMA_AND_SITE

/// Adds one or two 16-bit floats.
template <class T, order Order, scope Scope, class Word>
WAVEMMA_ACCESS Word fetch_add_halves(char* at, Word a) {
  const auto add = [](reg x, reg y) WAVEMMA_LAMBDA {
    return ptx::result<T>(ptx::sum(ptx::value<T>(x), ptx::value<T>(y)));
  };
  return ordered<Order, Scope>([&] {
    return detail::update_atomically(reinterpret_cast<Word*>(at), [&](Word old) {
      return static_cast<Word>(ptx::joined<16>(add(old, a), add(old >> 16U, a >> 16U)));
    });
  });
}

/// Each word of a vector is an atomic of its own.
template <class T, class Word, order Order, scope Scope, int Count>
WAVEMMA_ACCESS registers<Count> fetch_add_each(char* at, registers<Count> all,
                                               call_site site = call_site::here()) {
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i, at += sizeof(Word)) {
    if constexpr (sizeof(T) == 2) {
      all[i] = fetch_add_halves<T, Order, Scope>(at, ptx::value<Word>(all[i]));
    } else {
      all[i] = ptx::bits(fetch_add<Order, Scope>(at, ptx::value<T>(all[i]), T{}, site));
    }
  }
  return all;
}

/// cp.async: `read` bytes come from `from`, and the rest are zeros.
WAVEMMA_DEVICE void copy_async(char* to, const char* from, u32 bytes, u32 read,
                               [[maybe_unused]] call_site site = call_site::here()) {
#if defined(WAVEMMA_MODEL)
  if ((bytes != 4 && bytes != 8 && bytes != 16) || read > bytes) {
    model::fail({site, model::text("cp.async reads %u bytes and writes %u", read, bytes),
                 "Write 4, 8 or 16 bytes, and read no more than that."});
  }
  model::start_lane_copy(to, read == 0 ? to : from, bytes, bytes - read, site, "cp.async");
#else
  const auto copy = [=](auto count) WAVEMMA_LAMBDA {
    using vector = typename vector_of<u32, decltype(count)::value>::type;
    vector all{};
    if (read >= bytes) all = *reinterpret_cast<const vector*>(from);
    *reinterpret_cast<vector*>(to) = all;
  };
  if (bytes == 4) copy(constant<1>{});
  if (bytes == 8) copy(constant<2>{});
  if (bytes == 16) copy(constant<4>{});
  WAVEMMA_NO_UNROLL
  for (u32 i = 0; read < bytes && i < read; ++i) to[i] = from[i];
#endif
}

WAVEMMA_DEVICE void commit_group() { __pipeline_commit(); }
WAVEMMA_DEVICE void wait_group(u32 pending) { __pipeline_wait_prior(pending); }

}  // namespace wavemma::detail::ptx

#undef WAVEMMA_ACCESS
