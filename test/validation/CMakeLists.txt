# One suite, built for every place.
set(parts 1)
if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
  set(parts 16)
endif()
set(products "")
foreach(part RANGE 1 ${parts})
  file(CONFIGURE OUTPUT product_test_${part}.cpp @ONLY CONTENT [[
#define WAVEMMA_TEST_PARTS @parts@
#define WAVEMMA_TEST_PART (@part@ - 1)
#include "validation/product_test.cpp"  // NOLINT(bugprone-suspicious-include): one source, in parts.
]])
  list(APPEND products "${CMAKE_CURRENT_BINARY_DIR}/product_test_${part}.cpp")
endforeach()

# Each model takes most of a minute to compile. So of a long list the smoke level takes five, and the
# regression level gives the others only the smoke level's types and shapes.
set(main_models gfx942 gfx950 gfx1100 gfx1201 sm_90a)
set(models all)
list(LENGTH WAVEMMA_MODELS count)
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke" AND count GREATER 6)
  set(models ${main_models})
endif()
wavemma_add_program(validation GTEST MODELS ${models} LIBRARIES test_support
  SOURCES ../support/device.cpp defaults_test.cpp group_test.cpp instruction_test.cpp memory_test.cpp
          register_test.cpp tile_test.cpp ${products}
  HOST_SOURCES probe_checks.cpp product_checks.cpp)

foreach(target IN LISTS validation_TARGETS)
  set(level ${WAVEMMA_TEST_LEVEL})
  if(level STREQUAL "regression" AND count GREATER 6 AND target MATCHES "\\.model-(.*)")
    if(NOT CMAKE_MATCH_1 IN_LIST main_models)
      set(level smoke)
    endif()
  endif()
  target_compile_definitions(${target} PRIVATE WAVEMMA_TEST_LEVEL=${level})
  if(target MATCHES "\\.model-")
    # These kernels are one wave each, so compiling them takes far longer than running them. A
    # report of a plain access has no line without debug information, but that is slow too.
    target_compile_options(${target} PRIVATE -O0 -g0)
  elseif(target MATCHES "\\.cuda$")
    _wavemma_add_sources(${target} cu nvcuda_order_test.cpp)
  endif()
endforeach()
