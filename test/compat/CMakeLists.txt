function(add_guest_test name class)
  wavemma_add_check(compat.${name} ${ARGN} COMMAND Python3::Interpreter -B -m unittest host_project_test.${class})
  set_property(TEST compat.${name} APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/test/tools" "CMAKE=${CMAKE_COMMAND}")
endfunction()

add_guest_test(package Package)
add_guest_test(guest-amd Amd NEEDS HIP)
if(NOT WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  add_guest_test(guest-model Model NEEDS MODEL)
  add_guest_test(guest-nvidia Nvidia NEEDS CUDA)
endif()

# gfx11 holds copies of its operands, and NVIDIA orders those of A and B differently.
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  set(rocwmma_models gfx942)
  set(nvcuda_models sm_90a)
elseif(WAVEMMA_TEST_LEVEL STREQUAL "regression")
  set(rocwmma_models gfx942 gfx1100 sm_90a)
  set(nvcuda_models gfx942 sm_90a)
else()
  set(rocwmma_models all)
  set(nvcuda_models all)
endif()
wavemma_add_program(rocwmma_test GTEST MODELS ${rocwmma_models} SOURCES rocwmma_test.cpp)
wavemma_add_program(nvcuda_test GTEST MODELS ${nvcuda_models} SOURCES nvcuda_test.cpp LIBRARIES wavemma::no_warp32)

unset(wavemma_gpus_hip-w64) # --warp32 refuses those targets.
wavemma_add_program(warp32_test GTEST MODELS gfx942 SOURCES warp32_test.cpp LIBRARIES wavemma::warp32)
