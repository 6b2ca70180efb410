// Where the user called a collective, so that the CPU model can name the line. Empty on a GPU.
#pragma once

#include <wavemma/support/attributes.hpp>

namespace wavemma::detail {

struct call_site {
#if defined(WAVEMMA_MODEL)
  const char* file = "";
  int line = 0;

  /// As a default argument, gives the caller's place.
  static constexpr call_site here(const char* file = __builtin_FILE(),
                                  int line = __builtin_LINE()) {
    return {file, line};
  }
#else
  WAVEMMA_CONSTEXPR static call_site here() { return {}; }
#endif
};

}  // namespace wavemma::detail
