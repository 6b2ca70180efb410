// The little that device code needs of the standard library, which hipRTC and NVRTC lack.
#pragma once

#include <wavemma/support/attributes.hpp>

namespace wavemma {

using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using size_t = decltype(sizeof(0));

namespace detail {

/// Types of the values that users hold. Here, they do not lead a user's unqualified call to the
/// functions of `detail`, as argument-dependent lookup ignores the directive below.
namespace exposed {
/// Hides T from that lookup, as a template argument of such a type.
template <class T>
struct veil {
  struct type {
    using veiled = T;
  };
};
}  // namespace exposed
using namespace exposed;  // NOLINT(google-build-using-namespace)

using wide_int = long long;
using wide_uint = unsigned long long;

template <class T, class U>
inline constexpr bool is_same = false;
template <class T>
inline constexpr bool is_same<T, T> = true;

template <class T>
struct type_is {
  using type = T;
};

template <bool Condition, class T, class U>
struct choose : type_is<T> {};
template <class T, class U>
struct choose<false, T, U> : type_is<U> {};
template <bool Condition, class T, class U>
using conditional = typename choose<Condition, T, U>::type;

template <bool Condition>
struct enable {};
template <>
struct enable<true> : type_is<int> {};
template <bool Condition>
using enable_if = typename enable<Condition>::type;

template <class T>
struct unqualified : type_is<T> {};
template <class T>
struct unqualified<const T> : unqualified<T> {};
template <class T>
struct unqualified<T&> : unqualified<T> {};
template <class T>
struct unqualified<T&&> : unqualified<T> {};
template <class T>
using plain = typename unqualified<T>::type;

template <class T>
inline constexpr bool is_const = is_same<T, const T>;

/// For unevaluated expressions.
template <class T>
WAVEMMA_HOST_DEVICE T&& declared();

struct nothing {};

template <int Value>
struct constant {
  static constexpr int value = Value;
};

template <int... I>
struct sequence {};
template <class Half, bool Odd>
struct doubled;
template <int... I>
struct doubled<sequence<I...>, false> : type_is<sequence<I..., int{sizeof...(I)} + I...>> {};
template <int... I>
struct doubled<sequence<I...>, true>
    : type_is<sequence<I..., int{sizeof...(I)} + I..., 2 * int{sizeof...(I)}>> {};
template <int Count>
struct count_up : doubled<typename count_up<Count / 2>::type, Count % 2 != 0> {};
template <>
struct count_up<0> : type_is<sequence<>> {};
template <int Count>
using make_sequence = typename count_up<Count>::type;

template <class T, int Count>
struct array {
  T items[Count];

  WAVEMMA_CONSTEXPR T& operator[](int i) { return items[i]; }
  WAVEMMA_CONSTEXPR const T& operator[](int i) const { return items[i]; }
};

template <class Body, int... I>
WAVEMMA_DEVICE void call_with_each([[maybe_unused]] Body body, sequence<I...> /*indices*/) {
  (body(I), ...);
}

template <class Body, int... I>
WAVEMMA_DEVICE void call_with_constants([[maybe_unused]] Body body, sequence<I...> /*indices*/) {
  (body(constant<I>{}), ...);
}

/// A loop whose index is a `constant`.
template <int Count, class Body>
WAVEMMA_DEVICE void for_each_constant(Body body) {
  detail::call_with_constants(body, make_sequence<Count>{});
}

/// A loop that a GPU's compiler never sees as one. nvcc sizes a caller's loop before it has
/// simplified the copies that a pragma made, and may then leave that loop rolled.
template <int Count, class Body>
WAVEMMA_DEVICE void written_out(Body body) {
#if defined(WAVEMMA_AMD_DEVICE) || defined(WAVEMMA_NVIDIA_DEVICE)
  call_with_each(body, make_sequence<Count>{});
#else
  for (int i = 0; i < Count; ++i) body(i);
#endif
}

/// A loop that is unrolled however large its body. clang gives up on the pragma past a limit; nvcc
/// does not, and makes less code with it of a body that branches.
template <int Count, class Body>
WAVEMMA_DEVICE void unrolled(Body body) {
#if defined(WAVEMMA_AMD_DEVICE)
  written_out<Count>(body);
#else
  WAVEMMA_UNROLL
  for (int i = 0; i < Count; ++i) body(i);
#endif
}

template <size_t Bytes>
using unsigned_of =
    conditional<Bytes == 1, uint8_t,
                conditional<Bytes == 2, uint16_t, conditional<Bytes == 4, uint32_t, wide_uint>>>;

/// Between registers: on nvcc this is no way to reach memory.
template <size_t Bytes>
WAVEMMA_HOST_DEVICE void copy_bytes(void* to, const void* from) {
#if defined(WAVEMMA_CUDA)
  memcpy(to, from, Bytes);
#else
  __builtin_memcpy(to, from, Bytes);
#endif
}

template <class T>
inline constexpr bool is_scalar =
    is_same<T, float> || is_same<T, double> || is_same<T, unsigned_of<sizeof(T)>>;

template <class To, class From>
WAVEMMA_CONSTEXPR To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  if constexpr (is_same<To, From>) {
    return from;
#if defined(WAVEMMA_NVIDIA_DEVICE)
  } else if constexpr (!is_scalar<To> || !is_scalar<From>) {
    // nvcc 13 stops with an internal error if the builtin is given a class.
    To to{};
    copy_bytes<sizeof(To)>(&to, &from);
    return to;
#endif
  } else {
    return __builtin_bit_cast(To, from);
  }
}

/// Ends the kernel with an error, or in host code the program.
WAVEMMA_HOST_DEVICE void trap() {
#if defined(WAVEMMA_NVIDIA_DEVICE)
  __trap();
#else
  __builtin_trap();
#endif
}

// Not called min and max, which other headers define as macros.
template <class T>
WAVEMMA_CONSTEXPR T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
WAVEMMA_CONSTEXPR T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
WAVEMMA_CONSTEXPR T clamp(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

/// For a count that is not negative. Cannot overflow.
WAVEMMA_CONSTEXPR int ceil_div(int count, int size) {
  return (count / size) + (count % size != 0 ? 1 : 0);
}
WAVEMMA_CONSTEXPR int round_up(int count, int size) { return ceil_div(count, size) * size; }

/// The largest power of two that divides `value`.
WAVEMMA_CONSTEXPR int lowest_bit(int value) { return value & -value; }

}  // namespace detail
}  // namespace wavemma
