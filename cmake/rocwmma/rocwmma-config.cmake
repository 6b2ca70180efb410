# Answers find_package(rocwmma). CMake never searches this folder by itself, so an installed rocWMMA
# is replaced only on request: -Drocwmma_DIR=<this folder>.
cmake_policy(VERSION 3.25...4.0)
include("${CMAKE_CURRENT_LIST_DIR}/../compat.cmake")
if(NOT TARGET roc::rocwmma)
  add_library(roc::rocwmma ALIAS wavemma::rocwmma)
endif()
