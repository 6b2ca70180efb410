// `float4 v{1}` is 1, 0, 0, 0 in CUDA and in HIP 7, and four ones in HIP 6. So HIP 6's class gets
// another constructor as its header is read. HIP's operators use that to spread a number over a
// vector, so it asks which file has called it.
#pragma once

#include <hip/hip_version.h>

namespace wavemma::detail {
/// cuda_runtime.h specialises this for arrays, since with --warp32 HIP sources read this file too.
template <class Parts>
inline constexpr bool fills_with_zeros = false;
}  // namespace wavemma::detail

#if HIP_VERSION_MAJOR < 7 && !defined(HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H)

#include <hip/hip_common.h>
#include <wavemma/support/attributes.hpp>

namespace wavemma::detail {

enum class other_parts : bool { zero, same };

/// The loop folds away. clang 22 would fold __builtin_strcmp too early, with the wrong caller.
template <unsigned Size>
WAVEMMA_CONSTEXPR other_parts parts_for(bool is_cuda, const char* caller,
                                        const char (&header)[Size]) {
  WAVEMMA_UNROLL
  for (unsigned i = 0; i < Size; ++i) {
    if (caller[i] != header[i]) return is_cuda ? other_parts::zero : other_parts::same;
  }
  return other_parts::same;
}

template <class Base, unsigned Rank, class T>
WAVEMMA_CONSTEXPR Base from_one_part(T first, other_parts others) {
  [[maybe_unused]] const T rest = others == other_parts::same ? first : T();
  if constexpr (Rank == 1) return Base(first);
  if constexpr (Rank == 2) return Base(first, rest);
  if constexpr (Rank == 3) return Base(first, rest, rest);
  if constexpr (Rank == 4) return Base(first, rest, rest, rest);
}

}  // namespace wavemma::detail

// `HIP_vector_type(U x_)` becomes WAVEMMA_ONE_PART, and the other constructors stay as they are.
#define HIP_vector_type(...) \
  HIP_vector_type WAVEMMA_CHOOSE(WAVEMMA_IF_##__VA_ARGS__, WAVEMMA_SAME, )(__VA_ARGS__)
#define WAVEMMA_CHOOSE(...) WAVEMMA_SECOND(__VA_ARGS__)
#define WAVEMMA_SECOND(first, second, ...) second
#define WAVEMMA_IF_U , WAVEMMA_ONE_PART,
#define WAVEMMA_SAME(...) (__VA_ARGS__)
// HIP's own body follows this, and so ends up on a constructor that nothing can call.
// clang-format off
#define WAVEMMA_ONE_PART(...)                                                         \
  (U first, ::wavemma::detail::other_parts others = ::wavemma::detail::parts_for(     \
                ::wavemma::detail::fills_with_zeros<T[rank]>,                 \
                __builtin_FILE(), __FILE__)) noexcept                                 \
      : HIP_vector_base<T, rank>(                                                     \
            ::wavemma::detail::from_one_part<HIP_vector_base<T, rank>, rank>(         \
                static_cast<T>(first), others)) {}                                    \
  template <class U, class Undeduced>                                                 \
  HIP_vector_type(__VA_ARGS__)
// clang-format on
#include <hip/hip_vector_types.h>
#undef HIP_vector_type
#undef WAVEMMA_CHOOSE
#undef WAVEMMA_SECOND
#undef WAVEMMA_IF_U
#undef WAVEMMA_SAME
#undef WAVEMMA_ONE_PART

#endif
