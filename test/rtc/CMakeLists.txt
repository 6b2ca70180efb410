# Run-time compilation: the headers under hipRTC and NVRTC, and the sample that uses them.
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  return()
endif()

set(required "")
if(WAVEMMA_REQUIRE_COMPILERS)
  set(required REQUIRED)
endif()

# Sets `out` to the folder above the compiler's bin.
function(find_toolkit out compiler)
  file(REAL_PATH "${compiler}" compiler)
  cmake_path(SET folder NORMALIZE "${compiler}/../..")
  set(${out} "${folder}" PARENT_SCOPE)
endfunction()
find_toolkit(hip "${WAVEMMA_HIP_COMPILER}")
find_toolkit(cuda "${WAVEMMA_CUDA_COMPILER}")
# The second folder is that of scripts/hip-toolchain.
find_library(WAVEMMA_HIPRTC hiprtc HINTS "${hip}/lib" "${hip}/../rocm/lib" ${required})
find_library(WAVEMMA_NVRTC nvrtc HINTS "${cuda}/lib64" "${cuda}/lib" ${required})
file(GLOB cuda_targets "${cuda}/targets/*")
find_path(WAVEMMA_CUDA_HEADERS cuda_fp16.h HINTS "${cuda}" ${cuda_targets} PATH_SUFFIXES include)

function(add_rtc_test name class compiler library)
  wavemma_add_check(rtc.${name} NEEDS ${compiler}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/rtc_test.py" -v ${class})
  set_property(TEST rtc.${name} APPEND PROPERTY ENVIRONMENT
    "RTC_LIBRARY=${library}" "CUDA_HEADERS=${WAVEMMA_CUDA_HEADERS}")
  set_property(TEST rtc.${name} APPEND PROPERTY SKIP_REGULAR_EXPRESSION "skipped=")
endfunction()
add_rtc_test(hiprtc Hip HIP "${WAVEMMA_HIPRTC}")
add_rtc_test(nvrtc Cuda CUDA "${WAVEMMA_NVRTC}")

# The sample is built only for the places that have a run-time compiler.
set(WAVEMMA_MODELS "")
set(wavemma_gpus_hip-w64 "")
if(NOT WAVEMMA_HIPRTC)
  set(wavemma_gpus_hip "")
endif()
if(NOT WAVEMMA_NVRTC)
  set(wavemma_gpus_cuda "")
endif()
wavemma_add_program(run_time_gemm SOURCES "${PROJECT_SOURCE_DIR}/samples/run_time_gemm.cpp"
  TEST ARGS "${PROJECT_SOURCE_DIR}/library/include")
if(TARGET run_time_gemm.hip)
  target_link_libraries(run_time_gemm.hip PRIVATE "${WAVEMMA_HIPRTC}")
  target_compile_options(run_time_gemm.hip PRIVATE --offload-host-only) # It has no kernels to build.
endif()
if(TARGET run_time_gemm.cuda)
  target_link_libraries(run_time_gemm.cuda PRIVATE "${WAVEMMA_NVRTC}")
endif()

# hipRTC 6.3 crashes on a target that it does not know. Only an emulator brings the two together.
if(TEST run_time_gemm.emulated-gfx950)
  file(REAL_PATH "${WAVEMMA_HIPRTC}" hiprtc)
  if(hiprtc MATCHES "\\.so\\.6\\.3")
    set_tests_properties(run_time_gemm.emulated-gfx950 PROPERTIES DISABLED ON)
  endif()
endif()
