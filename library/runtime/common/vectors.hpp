// float4 and its kin as CUDA has them: aggregates with no operators. The template has HIP's name,
// so that a function which takes them links between CUDA and HIP sources.
#pragma once

#include <wavemma/support/attributes.hpp>

#include <type_traits>

// HIP's own headers need these members. A property takes no room, and an aggregate may have one.
#if defined(__HIP__)
#define WAVEMMA_NATIVE(count, ...)                                         \
  using Native_vec_ = T __attribute__((ext_vector_type(count)));           \
  WAVEMMA_HOST_DEVICE Native_vec_ native() const { return {__VA_ARGS__}; } \
  __declspec(property(get = native)) Native_vec_ data;
#else
#define WAVEMMA_NATIVE(count, ...)
#endif

template <class T, unsigned N>
struct HIP_vector_type;
template <class T>
struct HIP_vector_type<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
  T x, y;
  WAVEMMA_NATIVE(2, x, y)
};
template <class T>
struct HIP_vector_type<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) HIP_vector_type<T, 4> {
  T x, y, z, w;
  WAVEMMA_NATIVE(4, x, y, z, w)
};
#undef WAVEMMA_NATIVE

/// HIP aligns its double4 to 32 bytes, so a function that takes CUDA's must not link with HIP's.
/// It is global, as CUDA's is, so that a template finds the program's operators for it.
template <class T>
struct alignas(16) wavemma_wide_vector {
  T x, y, z, w;
};

namespace wavemma::detail {
#if defined(__HIP__)
template <class T>
using four_parts =
    std::conditional_t<sizeof(T) == 8, wavemma_wide_vector<T>, HIP_vector_type<T, 4>>;
#else
template <class T>
using four_parts = HIP_vector_type<T, 4>;
#endif
}  // namespace wavemma::detail

#define WAVEMMA_VECTORS(name, T)                                                \
  using name##1 = HIP_vector_type<T, 1>;                                        \
  using name##2 = HIP_vector_type<T, 2>;                                        \
  using name##3 = HIP_vector_type<T, 3>;                                        \
  using name##4 = wavemma::detail::four_parts<T>;                               \
  WAVEMMA_CONSTEXPR name##1 make_##name##1(T x) { return {x}; }                 \
  WAVEMMA_CONSTEXPR name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  WAVEMMA_CONSTEXPR name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  WAVEMMA_CONSTEXPR name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
WAVEMMA_VECTORS(char, char)
WAVEMMA_VECTORS(uchar, unsigned char)
WAVEMMA_VECTORS(short, short)
WAVEMMA_VECTORS(ushort, unsigned short)
WAVEMMA_VECTORS(int, int)
WAVEMMA_VECTORS(uint, unsigned)
WAVEMMA_VECTORS(long, long)
WAVEMMA_VECTORS(ulong, unsigned long)
WAVEMMA_VECTORS(longlong, long long)
WAVEMMA_VECTORS(ulonglong, unsigned long long)
WAVEMMA_VECTORS(float, float)
WAVEMMA_VECTORS(double, double)
#undef WAVEMMA_VECTORS
