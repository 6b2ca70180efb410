cmake_minimum_required(VERSION 3.25...4.0)
project(wavemma VERSION 0.1.0 DESCRIPTION "Wavefront-level matrix fragments" LANGUAGES CXX)

add_library(wavemma INTERFACE)
add_library(wavemma::wavemma ALIAS wavemma)
target_include_directories(wavemma INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library/include>")
target_compile_features(wavemma INTERFACE cxx_std_17)

include(cmake/executable.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(GPU_TARGETS "" CACHE STRING "GPUs to build the programs for, such as gfx942;gfx1201;sm_90a")
set(WAVEMMA_MODELS
    gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1100-w64 gfx1201 gfx1201-w64 gfx1250 gfx1030 sm_80 sm_90a
    CACHE STRING "GPUs whose CPU model to build the programs for")
option(WAVEMMA_BUILD_TESTS "Build the tests" ON)
option(WAVEMMA_REQUIRE_COMPILERS "Fail, rather than skip checks, without HIP or nvcc" OFF)
set(WAVEMMA_TEST_LEVEL smoke CACHE STRING "How much to test: smoke, regression or extended")
set(WAVEMMA_EMULATOR "" CACHE FILEPATH "Runs HIP tests, as EMULATOR --arch NAME -- PROGRAM ARGS...")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17 CACHE STRING "The C++ standard of the programs")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

enable_testing()
include(cmake/programs.cmake)

if(WAVEMMA_BUILD_TESTS)
  include(cmake/checks.cmake)
endif()
add_subdirectory(tools/bench)
add_subdirectory(samples)
if(WAVEMMA_BUILD_TESTS)
  add_subdirectory(test)
endif()
