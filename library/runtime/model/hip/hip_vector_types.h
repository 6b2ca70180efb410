// dim3, and float4 and its kin.
#pragma once

#include "../../common/vectors.hpp"

#include <cstddef>
#include <type_traits>

struct dim3 {
  unsigned x;
  unsigned y;
  unsigned z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

// CUDA's vectors have no operators, and a CUDA program's own must not meet ours.
#if !defined(WAVEMMA_CUDA_VECTORS) || !WAVEMMA_CUDA_VECTORS

namespace wavemma::detail::model {

/// Calls `visit` on each pair of components.
template <class A, class T, unsigned N, class Visit>
constexpr void zip(A& a, const HIP_vector_type<T, N>& b, Visit visit) {
  visit(a.x, b.x);
  if constexpr (N > 1) visit(a.y, b.y);
  if constexpr (N > 2) visit(a.z, b.z);
  if constexpr (N > 3) visit(a.w, b.w);
}

/// An operand as a vector: a number fills every component.
template <class Vector, class Operand>
constexpr Vector spread(Operand operand) {
  if constexpr (std::is_arithmetic_v<Operand>) {
    Vector all{};
    zip(all, all, [=](auto& to, auto old) { to = static_cast<decltype(old)>(operand); });
    return all;
  } else {
    return operand;
  }
}

}  // namespace wavemma::detail::model

#define WAVEMMA_VECTOR_OPERATOR(op)                                                        \
  template <class T, unsigned N, class Operand>                                            \
  constexpr auto& operator op## = (HIP_vector_type<T, N> & a, Operand b) {                 \
    namespace model = wavemma::detail::model;                                              \
    model::zip(a, model::spread<HIP_vector_type<T, N>>(b), [](T& x, T y) { x op## = y; }); \
    return a;                                                                              \
  }                                                                                        \
  template <class T, unsigned N, class Operand>                                            \
  constexpr auto operator op(HIP_vector_type<T, N> a, Operand b) {                         \
    return a op## = b;                                                                     \
  }                                                                                        \
  template <class T, unsigned N, class Number,                                             \
            std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>                       \
  constexpr auto operator op(Number a, HIP_vector_type<T, N> b) {                          \
    return wavemma::detail::model::spread<HIP_vector_type<T, N>>(a) op b;                  \
  }
WAVEMMA_VECTOR_OPERATOR(+)
WAVEMMA_VECTOR_OPERATOR(-)
WAVEMMA_VECTOR_OPERATOR(*)
WAVEMMA_VECTOR_OPERATOR(/)
#undef WAVEMMA_VECTOR_OPERATOR

template <class T, unsigned N>
constexpr bool operator==(const HIP_vector_type<T, N>& a, const HIP_vector_type<T, N>& b) {
  bool same = true;
  wavemma::detail::model::zip(a, b, [&](T x, T y) { same = same && x == y; });
  return same;
}
template <class T, unsigned N>
constexpr bool operator!=(const HIP_vector_type<T, N>& a, const HIP_vector_type<T, N>& b) {
  return !(a == b);
}

#endif
