// -ftrivial-auto-var-init=pattern gives a new variable known bytes. Once a workgroup has seen the
// same bytes as real data, they prove nothing there.
#pragma once

#include <wavemma_model/unwatched.hpp>

#include <cstddef>
#include <type_traits>

namespace wavemma::detail::model {

/// The byte of which a new T is made.
template <class T>
inline constexpr unsigned char pattern_of =
#if defined(__clang__)
    std::is_integral_v<T> || sizeof(T) == 1 ? 0xAA : 0xFF;
#else
    0xFE;
#endif

/// Whether one element can show that it is new. Among small integers the pattern is a usual value,
/// and an unsigned word may hold several.
template <class T>
inline constexpr bool shows_pattern =
    (sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8) && !std::is_unsigned_v<T>;

[[gnu::always_inline]] inline bool is_made_of(const void* first, std::size_t bytes,
                                              unsigned char byte) {
  const auto* const all = static_cast<const unsigned char*>(first);
  std::size_t i = 0;
  while (i < bytes && all[i] == byte) ++i;
  return i == bytes;
}

/// The first of the elements that looks new, or -1.
template <class T>
WAVEMMA_UNWATCHED int find_unfilled(const T* elements, std::size_t bytes) {
  const std::size_t step = shows_pattern<T> ? sizeof(T) : bytes;
  const auto* const first = reinterpret_cast<const char*>(elements);
  for (std::size_t at = 0; at < bytes; at += step) {
    if (is_made_of(first + at, step, pattern_of<T>)) return static_cast<int>(at / step);
  }
  return -1;
}

[[gnu::always_inline]] constexpr bool is_pattern(unsigned char byte) {
  return byte == pattern_of<int> || byte == pattern_of<float>;
}

/// Whether any 16-bit part of this data would look new in a fragment.
[[gnu::always_inline]] inline bool has_pattern(const void* first, std::size_t bytes) {
  const auto* const all = static_cast<const unsigned char*>(first);
  for (std::size_t i = 0; i + 1 < bytes; i += 2) {
    if (is_pattern(all[i]) && all[i + 1] == all[i]) return true;
  }
  return false;
}

}  // namespace wavemma::detail::model
