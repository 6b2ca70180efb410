# Answers find_package(wavemma), once installed beside the exported wavemma::wavemma.
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(wavemma_NOT_FOUND_MESSAGE "wavemma needs CMake 3.25 or later, and this is ${CMAKE_VERSION}.")
  set(wavemma_FOUND FALSE)
  return()
endif()
cmake_policy(VERSION 3.25...4.0) # The functions keep these policies, whatever the caller's are.

include("${CMAKE_CURRENT_LIST_DIR}/wavemma-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/executable.cmake")
_wavemma_optimise_device_code(wavemma::wavemma)
