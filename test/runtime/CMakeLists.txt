# One model of each wave size, and one with NVIDIA's limits.
set(models gfx942 gfx1100 sm_90a)

wavemma_add_program(runtime_test GTEST MODELS ${models} SOURCES
  atomics_test.cpp halves_test.cpp host_test.cpp lanes_test.cpp launch_test.cpp)
wavemma_add_program(cuda_names_test GTEST MODELS ${models} SOURCES cuda_names_test.cpp LIBRARIES wavemma::no_warp32)

# One model is built as users build it. Optimising the others would only take time.
foreach(target IN LISTS runtime_test_TARGETS cuda_names_test_TARGETS)
  if(target MATCHES "\\.model-(gfx1100|sm_90a)$")
    target_compile_options(${target} PRIVATE -O0 -g0)
  endif()
endforeach()

# A program of its own, since it changes what __half is.
wavemma_add_program(half_switches_test GTEST MODELS first SOURCES half_switches_test.cpp)

# What surrounds a CUDA kernel. These are slow to compile, so GPUs get them only at the extended level.
if(NOT WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  unset(wavemma_gpus_hip-w64) # A CUDA warp needs RDNA's 32-lane waves.
  if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
    add_compile_definitions(EVERY_TYPE)
  else()
    unset(wavemma_gpus_hip)
    unset(wavemma_gpus_cuda)
  endif()
  wavemma_add_program(cuda_library_test GTEST MODELS gfx942
    SOURCES cuda_numbers_test.cpp cuda_groups_test.cpp)
  unset(wavemma_gpus_cuda) # NVIDIA has its own cuBLAS.
  wavemma_add_program(cublas_test GTEST MODELS gfx942 SOURCES cublas_test.cpp)
endif()
