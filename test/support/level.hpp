// How much is compiled into the suite. CMake defines WAVEMMA_TEST_LEVEL as one of these names.
#pragma once

#include <cstdint>

namespace test {

enum class level : std::uint8_t { smoke, regression, extended };

inline constexpr level test_level = level::WAVEMMA_TEST_LEVEL;

}  // namespace test
