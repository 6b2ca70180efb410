# Stands for the file that `cmake --install` generates, since pip installs without CMake.
if(NOT TARGET wavemma::wavemma)
  block()
    cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
    add_library(wavemma::wavemma INTERFACE IMPORTED)
    target_include_directories(wavemma::wavemma INTERFACE "${root}/library/include")
    target_compile_features(wavemma::wavemma INTERFACE cxx_std_17)
  endblock()
endif()
