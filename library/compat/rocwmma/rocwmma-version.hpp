// The version of rocWMMA whose API this is.
#pragma once

// NOLINTBEGIN(cppcoreguidelines-macro-to-enum): programs read these in #if.
#define ROCWMMA_VERSION_MAJOR 2
#define ROCWMMA_VERSION_MINOR 2
#define ROCWMMA_VERSION_PATCH 0
// NOLINTEND(cppcoreguidelines-macro-to-enum)

#if !defined(__HIPCC_RTC__) && !defined(__CUDACC_RTC__)
#include <string>

inline std::string rocwmma_get_version() {
  return std::to_string(ROCWMMA_VERSION_MAJOR) + '.' + std::to_string(ROCWMMA_VERSION_MINOR) + '.' +
         std::to_string(ROCWMMA_VERSION_PATCH);
}
#endif
