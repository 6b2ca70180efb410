find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# All that needs no GPU: plain C++, compiled once for every place and for the tests.
add_library(wavemma_bench_host STATIC
  host/data.cpp host/element.cpp host/interruption.cpp host/logbook.cpp host/measure.cpp host/options.cpp
  host/program.cpp host/reference.cpp host/report.cpp host/tunings.cpp)
target_include_directories(wavemma_bench_host PUBLIC .)
target_link_libraries(wavemma_bench_host
  PUBLIC wavemma::wavemma
  PRIVATE wavemma_tools_common wavemma_warnings CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

set(WAVEMMA_BENCH_TYPES all CACHE STRING "The types to build wavemma-bench for: all, or such as f16;i8")
set(known f16 bf16 f32 xf32 f64 i8 u8 fp8 bf8 fp8_fnuz bf8_fnuz)
string(TOLOWER "${WAVEMMA_BENCH_TYPES}" types)
string(REGEX MATCHALL "[^;, ]+" types "${types}")
if("all" IN_LIST types)
  set(types ${known})
endif()
list(REMOVE_DUPLICATES types)
set(wavemma_bench_types ${types} PARENT_SCOPE)

# A file for each type, so that adding one compiles nothing else.
set(kernels "")
foreach(type IN LISTS types)
  if(NOT type IN_LIST known)
    list(JOIN known ", " known)
    message(FATAL_ERROR "WAVEMMA_BENCH_TYPES has '${type}': use all, or some of ${known}.")
  endif()
  file(CONFIGURE OUTPUT launch_gemm_${type}.cpp @ONLY CONTENT [[
#include "hip/kernels.hpp"
namespace wavemma::bench {
template hipError_t launch_gemm<element::@type@>(const gemm_call&);
}
]])
  list(APPEND kernels "${CMAKE_CURRENT_BINARY_DIR}/launch_gemm_${type}.cpp")
endforeach()
wavemma_add_program(wavemma-bench SOURCES hip/main.cpp ${kernels} LIBRARIES wavemma_bench_host MODELS first)

foreach(target IN LISTS wavemma-bench_TARGETS)
  set(blas none)
  if(target MATCHES "\\.cuda$")
    # Otherwise Debian 12's CMake 3.25.1 stops for want of nvToolsExt, which CUDA no longer has.
    set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
    find_package(CUDAToolkit QUIET)
    if(TARGET CUDA::cublas)
      set(blas cublas)
      target_link_libraries(${target} PRIVATE CUDA::cublas CUDA::cublasLt)
    endif()
  elseif(target MATCHES "\\.hip")
    list(APPEND CMAKE_PREFIX_PATH "${CMAKE_HIP_COMPILER_ROCM_ROOT}") # Also for its dependencies.
    find_package(hipblas CONFIG QUIET)
    if(hipblas_FOUND AND hipblas_VERSION VERSION_GREATER_EQUAL 2)
      set(blas hipblas)
      target_link_libraries(${target} PRIVATE roc::hipblas)
    endif()
  endif()
  message(STATUS "${target}: BLAS to compare with: ${blas}")
  target_sources(${target} PRIVATE hip/blas_${blas}.cpp)
endforeach()

if(WAVEMMA_MODELS)
  list(GET WAVEMMA_MODELS 0 model)
  wavemma_add_executable(model_speed MODEL ${model} SOURCES model_speed.cpp)
  target_link_libraries(model_speed PRIVATE wavemma_warnings)
  set_target_properties(model_speed PROPERTIES
    EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/model-${model}")
endif()
