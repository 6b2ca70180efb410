find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# All that needs no GPU: plain C++, compiled once for every place and for the tests.
add_library(wavemma_bench_host STATIC
  host/attention_reference.cpp host/data.cpp host/element.cpp host/factors.cpp host/interruption.cpp
  host/logbook.cpp host/measure.cpp host/operator_options.cpp host/options.cpp host/peak.cpp
  host/problem.cpp host/program.cpp host/reference.cpp host/report.cpp host/slots.cpp
  host/stopwatch.cpp host/suite.cpp host/summary.cpp host/tunings.cpp host/workload.cpp)
target_include_directories(wavemma_bench_host PUBLIC .)
target_link_libraries(wavemma_bench_host
  PUBLIC wavemma::wavemma
  PRIVATE wavemma_tools_common wavemma_warnings CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
# CLI11 and the JSON library take twice as long to optimise as to compile, and nothing timed is here.
set_source_files_properties(host/options.cpp host/report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(bench_list_kernels list_kernels.cpp)
target_link_libraries(bench_list_kernels PRIVATE wavemma_bench_host wavemma_warnings)

set(usual "f16;f16-f16;bf16-bf16")
if(WAVEMMA_BUILD_TESTS)
  set(usual "f16-rc;i8-cr")
endif()
set(WAVEMMA_BENCH_TYPES "${usual}" CACHE STRING
  "The kernels of wavemma-bench, as TYPE[-OUTPUT][-LAYOUTS], such as i8;bf16-bf16-rc, or all; and as OPERATOR[-TYPE][-FORM], or operators")
set(known f16 bf16 f32 xf32 f64 i8 u8 fp8 bf8 fp8_fnuz bf8_fnuz)
string(TOLOWER "${WAVEMMA_BENCH_TYPES}" words)
string(REGEX MATCHALL "[^;, ]+" words "${words}")
list(TRANSFORM words REPLACE "^all$" "${known};f16-f16;bf16-bf16")
if(WAVEMMA_BUILD_TESTS AND WAVEMMA_TEST_LEVEL STREQUAL "extended")
  list(APPEND words quantized scaled grouped sparse attention_backward-bf16-128 paged_attention-bf16-128)
endif()
include(operators.cmake)
take_operator_words(words operator_names operator_sources)
set(wavemma_bench_operators ${operator_names} PARENT_SCOPE)

# Spelled out in full, as kernel_name() has them.
set(names "")
set(plain_types "") # Those that run with no flag but --type.
list(JOIN known "|" any_type)
foreach(word IN LISTS words)
  if(NOT word MATCHES "^(${any_type})(-(f16|bf16|f32|f64|i32))?(-([rc][rc]))?$")
    list(JOIN known ", " known)
    message(FATAL_ERROR "WAVEMMA_BENCH_TYPES has '${word}': use all, or TYPE[-OUTPUT][-LAYOUTS] "
                        "such as bf16-bf16-rc, with a type from ${known}; or an operator, such as attention.")
  endif()
  set(type "${CMAKE_MATCH_1}")
  set(output "${CMAKE_MATCH_3}")
  set(layouts "${CMAKE_MATCH_5}")
  set(outputs f32 f16 bf16) # The accumulator's type comes first.
  if(type STREQUAL "f64")
    set(outputs f64)
  elseif(type MATCHES "^[iu]8$")
    set(outputs i32)
  endif()
  list(GET outputs 0 accumulator)
  if(NOT output)
    set(output ${accumulator})
  elseif(NOT output IN_LIST outputs)
    list(JOIN outputs ", " outputs)
    message(FATAL_ERROR "WAVEMMA_BENCH_TYPES has '${word}': for ${type}, choose an output from ${outputs}.")
  endif()
  if(NOT layouts)
    set(layouts rc rr cc cr)
  endif()
  if(output STREQUAL accumulator AND "rc" IN_LIST layouts)
    list(APPEND plain_types ${type})
  endif()
  list(TRANSFORM layouts PREPEND ${type}-${output}-)
  list(APPEND names ${layouts})
endforeach()
list(REMOVE_DUPLICATES names)
set(wavemma_bench_kernels ${names} PARENT_SCOPE)
set(wavemma_bench_types ${plain_types} PARENT_SCOPE)

# A file for each, so that they compile in parallel and adding one compiles nothing else.
set(kernels "")
foreach(name IN LISTS names)
  string(REGEX REPLACE "(.+)-(.+)-(.)(.)" "element::\\1, element::\\2, '\\3', '\\4'" arguments ${name})
  file(CONFIGURE OUTPUT gemm-${name}.cpp @ONLY CONTENT [=[
#include "hip/kernels.hpp"
namespace wavemma::bench {
[[maybe_unused]] const bool added = add_kernel<@arguments@>("@name@");
}
]=])
  list(APPEND kernels "${CMAKE_CURRENT_BINARY_DIR}/gemm-${name}.cpp")
endforeach()
wavemma_add_program(wavemma-bench SOURCES hip/main.cpp ${kernels} ${operator_sources}
  LIBRARIES wavemma_bench_host MODELS first)

foreach(target IN LISTS wavemma-bench_TARGETS)
  set(blas none)
  if(WAVEMMA_BUILD_TESTS AND target MATCHES "\\.model-")
    target_compile_options(${target} PRIVATE -O1) # The tests' sizes run faster than they compile.
  elseif(target MATCHES "\\.cuda$")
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
  if(blas STREQUAL "none" AND target MATCHES "\\.hip")
    _wavemma_add_sources(${target} hip hip/blas_none.cpp) # Only the GPU's compiler then finds its headers.
  elseif(blas STREQUAL "none" AND target MATCHES "\\.cuda")
    _wavemma_add_sources(${target} cu hip/blas_none.cpp)
  else()
    target_sources(${target} PRIVATE hip/blas_${blas}.cpp)
  endif()
endforeach()

if(WAVEMMA_MODELS)
  list(GET WAVEMMA_MODELS 0 model)
  wavemma_add_executable(model_speed MODEL ${model} SOURCES model_speed.cpp)
  target_link_libraries(model_speed PRIVATE wavemma_warnings)
  set_target_properties(model_speed PROPERTIES
    EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/model-${model}")
endif()
