if(WAVEMMA_TEST_LEVEL STREQUAL "smoke") # The tests of the tools run some PTX.
  return()
endif()

unset(wavemma_gpus_hip-w64) # Those have no 32-lane warps.
add_library(ptx_flags INTERFACE)
target_include_directories(ptx_flags INTERFACE ..)
if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
  set(models ${WAVEMMA_MODELS})
  list(FILTER models EXCLUDE REGEX "-w64$")
  list(APPEND models none) # An empty list would mean all.
  target_compile_definitions(ptx_flags INTERFACE EVERY_SHAPE)
else()
  set(models gfx942)
  target_compile_options(ptx_flags INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  # Each further GPU would be the same source again.
  list(POP_BACK wavemma_gpus_hip last)
  set(wavemma_gpus_hip ${last})
  if(last)
    unset(wavemma_gpus_cuda)
  endif()
endif()
wavemma_add_program(ptx_test GTEST MODELS ${models} LIBRARIES ptx_flags
  SOURCES arithmetic_test.cpp matrix_test.cpp memory_test.cpp)
