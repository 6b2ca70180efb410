// A tuple for device code.
#pragma once

#include <wavemma/support/utility.hpp>

namespace wavemma::detail {

// Nested, since a cast to a base class tests for null.
template <class First, class... Rest>
struct tuple {
  First first;
  tuple<Rest...> rest;
};
template <class First>
struct tuple<First> {
  First first;
};

template <int Index, class Tuple>
WAVEMMA_DEVICE auto& get(Tuple& from) {
  if constexpr (Index == 0) {
    return from.first;
  } else {
    return detail::get<Index - 1>(from.rest);
  }
}

}  // namespace wavemma::detail
