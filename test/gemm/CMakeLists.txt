add_executable(gemm_host_test schedule_test.cpp tuning_test.cpp)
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
  SOURCES ../support/device.cpp gemm_test.cpp)

foreach(target IN LISTS gemm_test_TARGETS)
  if(target MATCHES "\\.model-")
    target_compile_options(${target} PRIVATE -O0)
    # The model has a CU for each thread, and K is split only where there are CUs to spare.
    set_property(TEST ${target} APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive)
  endif()
  if(target MATCHES "\\.model-(gfx.*)")
    add_test(NAME gemm.banks-${CMAKE_MATCH_1} COMMAND ${target} --gtest_filter=gemm.one_whole_tile)
    set_tests_properties(gemm.banks-${CMAKE_MATCH_1} PROPERTIES ENVIRONMENT WAVEMMA_MODEL_ADVICE=1
      PASS_REGULAR_EXPRESSION " 0 of them bank" FAIL_REGULAR_EXPRESSION " [1-9][0-9]* of them bank")
  endif()
endforeach()
