// A fragment's registers: whether they have been filled, and whether an index is within them.
#pragma once

#include <wavemma_model/lanes.hpp>
#include <wavemma_model/pattern.hpp>
#include <wavemma_model/places.hpp>

#include <type_traits>

namespace wavemma::detail::model {

/// The running lane has by now made the assignment to an `x[i]` that it began last.
[[gnu::always_inline]] inline void end_assignment() {
  assignment& last = this_lane().assigned;
  if (last.element != nullptr && is_made_of(last.element, last.bytes, last.pattern)) {
    this_workgroup().note_pattern_as_data();
  }
  last.element = nullptr;
}

inline visited_slots* visits_to(lane& self, const void* array) {
  for (visited_slots& each : self.visited) {
    if (each.array == array) return &each;
  }
  return nullptr;
}

[[gnu::noinline]] inline void note_visit(lane& self, const void* array, int slot, int slots,
                                         call_site site, bool is_promised) {
  if (slots > 64) return;
  visited_slots* known = visits_to(self, array);
  if (known == nullptr) {
    const own_accesses own;
    known = &self.visited.emplace_back();
    *known = {array, ~std::uint64_t{0} >> (64 - slots), site, false};
  }
  known->missing &= ~(std::uint64_t{1} << slot);
  known->is_promised = known->is_promised || is_promised;
}

/// Gives the lane's visits to these registers, and forgets them.
[[gnu::noinline]] inline visited_slots take_visits(lane& self, const void* array) {
  visited_slots* const known = visits_to(self, array);
  if (known == nullptr) return {};
  const visited_slots taken = std::exchange(*known, self.visited.back());
  self.visited.pop_back();
  return taken;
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
    // One such element cannot show that it is new, but all of them together can.
    if constexpr (!shows_pattern<element>) {
      const void* const array = const_cast<const element*>(first);
      if (does == intent::assigns && (visits_to(this_lane(), array) != nullptr ||
                                      is_made_of(array, Count * sizeof(T), pattern_of<element>))) {
        note_visit(this_lane(), array, static_cast<int>(i), static_cast<int>(Count), site, false);
      }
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
