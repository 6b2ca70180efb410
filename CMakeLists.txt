cmake_minimum_required(VERSION 3.25...4.0)

set(version_header library/include/wavemma/version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} version REGEX "^#define WAVEMMA_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)

# No language yet: the headers need no compiler, and a parent project may have only HIP or CUDA.
project(wavemma VERSION ${version} DESCRIPTION "Wavefront-level matrix fragments" LANGUAGES NONE)

add_library(wavemma INTERFACE)
add_library(wavemma::wavemma ALIAS wavemma)
target_include_directories(wavemma INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library/include>")
target_compile_features(wavemma INTERFACE cxx_std_17)

include(cmake/executable.cmake)
_wavemma_optimise_device_code(wavemma)

option(WAVEMMA_INSTALL "Give wavemma rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
if(WAVEMMA_INSTALL)
  include(cmake/install.cmake)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(WAVEMMA_BUILD_PROGRAMS "Build the tools, samples and tests. The headers need none of them" ON)
include(cmake/packages.cmake)
if(NOT WAVEMMA_BUILD_PROGRAMS)
  return()
endif()

set(GPU_TARGETS "" CACHE STRING "GPUs to build the programs for, such as gfx942;gfx1201;sm_90a")
set(WAVEMMA_MODELS
    gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1100-w64 gfx1201 gfx1201-w64 gfx1250 gfx1030 sm_80 sm_90a
    CACHE STRING "GPUs whose CPU model to build the programs for")
option(WAVEMMA_BUILD_SAMPLES "Build the samples" ON)
option(WAVEMMA_BUILD_TESTS "Build the tests" ON)
option(WAVEMMA_REQUIRE_COMPILERS "Fail, rather than skip checks, without HIP or nvcc" OFF)
set(WAVEMMA_TEST_LEVEL smoke CACHE STRING "How much to test: smoke, regression or extended")
set(WAVEMMA_EMULATOR "" CACHE FILEPATH "Runs HIP tests, as EMULATOR --arch NAME -- PROGRAM ARGS...")

if(WAVEMMA_BUILD_TESTS OR WAVEMMA_BUILD_SAMPLES)
  message(STATUS "This builds wavemma's samples or tests, which takes many minutes. To install, use instead:\n"
    "     cmake --preset headers   the library and wavemma-cxx; compiles nothing, and needs nothing\n"
    "     cmake --preset tools     wavemma-bench and wavemma-layout too; see docs/installing.md")
endif()

enable_language(CXX)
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
add_subdirectory(tools/common)
add_subdirectory(tools/bench)
add_subdirectory(tools/layout)
if(WAVEMMA_INSTALL)
  include(cmake/install_programs.cmake)
endif()
if(WAVEMMA_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(WAVEMMA_BUILD_TESTS)
  add_subdirectory(test)
endif()
