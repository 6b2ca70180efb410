// A fragment's registers: whether they have been filled, and whether an index is within them.
//
// -ftrivial-auto-var-init=pattern gives a new variable known bytes. Once a workgroup has seen the
// same bytes as real data, they prove nothing there.
#pragma once

#include <wavemma_model/lanes.hpp>
#include <wavemma_model/places.hpp>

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

/// The running lane has by now made the assignment to an `x[i]` that it began last.
[[gnu::always_inline]] inline void end_assignment() {
  assignment& last = this_lane().assigned;
  if (last.element != nullptr && is_made_of(last.element, last.bytes, last.pattern)) {
    this_workgroup().note_pattern_as_data();
  }
  last.element = nullptr;
}

/// What the tokens around an `x[i]` say that the code does with it.
enum class intent : std::uint8_t { computes, assigns, updates, unknown };

/// wavemma-cxx makes `elements(frag.x, ...)[i]` of `frag.x[i]`, in the program's own files.
template <class T, std::size_t Count>
struct checked_elements {
  T* first;
  intent does;
  call_site site;

  template <class Index>
  constexpr T& operator[](const Index& i) const {
    if (!__builtin_is_constant_evaluated()) check(static_cast<long>(i));
    return first[i];
  }

  WAVEMMA_UNWATCHED void check(long i) const {
    const workgroup* const group = workgroup::current;
    if (group == nullptr || !group->in_lane() || !group->checks()) return;
    if (static_cast<std::size_t>(i) >= Count) {
      refuse(text("x[%ld] is outside the %zu elements of x", i, Count),
             "Loop up to num_elements, which depends on the target.");
    }
    using element = std::remove_cv_t<T>;
    const auto* const chosen = const_cast<const element*>(first + i);
    end_assignment();
    if ((does == intent::computes || does == intent::updates) && shows_pattern<element> &&
        is_made_of(chosen, sizeof(T), pattern_of<element>) &&
        group->running_lane().stack.holds(chosen) && !group->pattern_is_data()) {
      refuse(text("x[%ld] is computed with, but was never filled", i),
             "Call fill_fragment or load_matrix_sync on it first.");
    }
    if (does == intent::assigns || does == intent::updates) {
      this_lane().assigned = {chosen, sizeof(T), pattern_of<element>};
    }
  }

  [[noreturn, gnu::cold]] void refuse(const std::string& problem, const char* cure) const {
    fail({places::users_line(site), problem, cure});
  }
};

/// An array of one may stand for any length.
template <class T, std::size_t Count, std::enable_if_t<(Count > 1) && !std::is_array_v<T>, int> = 0>
constexpr checked_elements<T, Count> elements(T (&x)[Count], intent does,
                                              call_site site = call_site::here()) {
  return {x, does, site};
}

/// A member called x that is no such array.
template <
    class T, class Array = std::remove_reference_t<T>,
    std::enable_if_t<
        (std::extent_v<Array> <= 1) || std::rank_v<Array> != 1 || !std::is_reference_v<T>, int> = 0>
constexpr T&& elements(T&& x, intent /*does*/) {
  return std::forward<T>(x);
}

}  // namespace wavemma::detail::model
