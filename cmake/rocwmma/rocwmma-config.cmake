# Answers find_package(rocwmma). CMake never searches this folder by itself, so an installed rocWMMA
# is replaced only on request: -Drocwmma_DIR=<this folder>.
include("${CMAKE_CURRENT_LIST_DIR}/../compat.cmake")
if(NOT TARGET roc::rocwmma)
  add_library(roc::rocwmma ALIAS wavemma_rocwmma)
endif()
