add_executable(gemm_host_test overlap_test.cpp plan_test.cpp schedule_test.cpp)
target_link_libraries(gemm_host_test PRIVATE wavemma::wavemma wavemma_warnings GTest::gtest_main)
target_compile_options(gemm_host_test PRIVATE -O0)
add_test(NAME gemm.host COMMAND gemm_host_test)

# Between them, the regression models take every tile shape but that of sm_80.
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  set(models gfx942 sm_90a)
elseif(WAVEMMA_TEST_LEVEL STREQUAL "regression")
  set(models gfx942 gfx950 gfx1201 sm_90a)
else()
  set(models all)
endif()
wavemma_add_program(gemm_test GTEST MODELS ${models} LIBRARIES test_support
  SOURCES ../support/device.cpp gemm_test.cpp kinds.cpp scratch_test.cpp)

# Every type, each in a file of its own and with another layout.
set(sources "")
foreach(row IN ITEMS
    "bf16;bfloat16_t;row_major;col_major;bfloat16_t" "f32;float;row_major;row_major;float"
    "xf32;xfloat32_t;col_major;col_major;float" "f64;double;col_major;row_major;double"
    "i8;int8_t;row_major;col_major;float" "u8;uint8_t;col_major;col_major;int32_t"
    "fp8;float8_t;row_major;col_major;float16_t" "bf8;bfloat8_t;col_major;row_major;float"
    "fp8_fnuz;float8_fnuz_t;row_major;row_major;float" "bf8_fnuz;bfloat8_fnuz_t;row_major;col_major;float")
  list(POP_FRONT row type)
  list(JOIN row ", " arguments)
  file(CONFIGURE OUTPUT ${type}_test.cpp CONTENT [[
#include "gemm/random_calls.hpp"
using namespace wavemma;
TEST(gemm_types, @type@) {
  const auto kind = test::kind_of<@arguments@, row_major, every_gemm_shape>("@type@");
  test::expect_random_calls_right(kind);
  if (kind.in == detail::format::f32) test::expect_random_calls_right(kind, gemm_precision::three_xf32);
}
]])
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${type}_test.cpp")
endforeach()
if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
  wavemma_add_program(gemm_types_test GTEST MODELS gfx942 gfx1201 sm_90a LIBRARIES test_support
    SOURCES ../support/device.cpp ${sources})
endif()

foreach(target IN LISTS gemm_test_TARGETS gemm_types_test_TARGETS)
  if(target MATCHES "\\.model-")
    target_compile_options(${target} PRIVATE -O0)
    # The model has a CU for each thread, and K is split only where there are CUs to spare.
    set_property(TEST ${target} APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive)
  endif()
  if(target MATCHES "gemm_test\\.model-(gfx.*)")
    add_test(NAME gemm.banks-${CMAKE_MATCH_1} COMMAND ${target} --gtest_filter=gemm.one_whole_tile)
    set_tests_properties(gemm.banks-${CMAKE_MATCH_1} PROPERTIES ENVIRONMENT WAVEMMA_MODEL_ADVICE=1
      PASS_REGULAR_EXPRESSION " 0 of them bank"
      FAIL_REGULAR_EXPRESSION "(group_product|tile_stream)[^\n]* [1-9][0-9]* of them bank")
  endif()
endforeach()

if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  return()
endif()
if(WAVEMMA_TEST_LEVEL STREQUAL "regression")
  set(models gfx942 gfx950 sm_90a)
endif()
wavemma_add_program(gemm_variants_test GTEST MODELS ${models} LIBRARIES test_support
  SOURCES ../support/device.cpp grouped_test.cpp scaled_shapes_test.cpp stream_test.cpp
          weight_shapes_test.cpp weights_test.cpp)
foreach(target IN LISTS gemm_variants_test_TARGETS)
  target_compile_definitions(${target} PRIVATE WAVEMMA_TEST_LEVEL=${WAVEMMA_TEST_LEVEL})
  if(target MATCHES "\\.model-")
    target_compile_options(${target} PRIVATE -O0)
    set_property(TEST ${target} APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive)
  endif()
endforeach()
