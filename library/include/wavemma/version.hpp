// The library's version. CMake and wavemma-cxx read the three numbers from this file.
#pragma once

// NOLINTBEGIN(cppcoreguidelines-macro-to-enum): programs read these in #if.
/// The 1 of version 1.2.3.
#define WAVEMMA_VERSION_MAJOR 0
/// The 2 of version 1.2.3.
#define WAVEMMA_VERSION_MINOR 2
/// The 3 of version 1.2.3.
#define WAVEMMA_VERSION_PATCH 0
// NOLINTEND(cppcoreguidelines-macro-to-enum)

/// The version as one number, for `#if`: 1.2.3 is 10203.
#define WAVEMMA_VERSION \
  (WAVEMMA_VERSION_MAJOR * 10000 + WAVEMMA_VERSION_MINOR * 100 + WAVEMMA_VERSION_PATCH)

/// The version as a string literal, such as `"1.2.3"`.
#define WAVEMMA_VERSION_STRING \
  WAVEMMA_DETAIL_DOTTED(WAVEMMA_VERSION_MAJOR, WAVEMMA_VERSION_MINOR, WAVEMMA_VERSION_PATCH)

// Two steps, so that the arguments are expanded before they are quoted.
#define WAVEMMA_DETAIL_DOTTED(x, y, z) WAVEMMA_DETAIL_QUOTE_DOTTED(x, y, z)
#define WAVEMMA_DETAIL_QUOTE_DOTTED(x, y, z) #x "." #y "." #z
