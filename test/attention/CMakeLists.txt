if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  return()
endif()

# Between them, the regression models take both paces, and copies by registers and by TMA.
set(models gfx942 sm_90a)
set(sources attention_test.cpp)
if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
  set(models all)
  list(APPEND sources narrow_test.cpp wide_test.cpp)
endif()
wavemma_add_program(attention_test GTEST MODELS ${models} LIBRARIES test_support
  SOURCES ../support/device.cpp ${sources} HOST_SOURCES reference.cpp)
foreach(target IN LISTS attention_test_TARGETS)
  target_compile_definitions(${target} PRIVATE WAVEMMA_TEST_LEVEL=${WAVEMMA_TEST_LEVEL})
  if(target MATCHES "\\.model-")
    target_compile_options(${target} PRIVATE -O0)
  endif()
endforeach()
