// wavemma-cxx puts this in every file that it builds for the CPU model. Files built for different
// models would share inline functions, and so compute nonsense: such a program stops before main.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace wavemma_cxx {

// The linker keeps one file's copy. Were it const, each file would read its own.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
inline const char* linked_model = WAVEMMA_MODEL;

inline bool require_model(const char* own) noexcept {
  if (std::strcmp(own, linked_model) == 0) return true;
  static_cast<void>(std::fprintf(stderr,
                                 "wavemma: this program's files were built for the models of %s "
                                 "and %s. Build them all with one --model.\n",
                                 linked_model, own));
  std::_Exit(EXIT_FAILURE);
}

[[maybe_unused]] static const bool has_one_model = require_model(WAVEMMA_MODEL);

}  // namespace wavemma_cxx
