# Targets for programs written against another library:
#
#   wavemma::rocwmma  <rocwmma/...>; with nvcc, HIP's names too
#   wavemma::nvcuda   <mma.h>; with the HIP compiler, CUDA's names too
#   wavemma::warp32   wavemma-cxx's --warp32
#
# They are not imported, since the folders of imported targets come after the vendors' own.
if(TARGET wavemma::warp32)
  return()
endif()

block()
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
  set(runtime "${root}/library/runtime")

  foreach(name rocwmma nvcuda warp32)
    add_library(wavemma_${name} INTERFACE)
    add_library(wavemma::${name} ALIAS wavemma_${name})
    target_compile_features(wavemma_${name} INTERFACE cxx_std_17)
    target_include_directories(wavemma_${name} INTERFACE "${root}/library/include" "${root}/library/compat")
  endforeach()

  target_include_directories(wavemma_rocwmma INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${runtime}/hip_on_cuda>")
  target_include_directories(wavemma_nvcuda INTERFACE "$<$<COMPILE_LANGUAGE:HIP>:${runtime}/cuda_on_hip>")

  target_compile_definitions(wavemma_warp32 INTERFACE WAVEMMA_WARP32=1)
  target_include_directories(wavemma_warp32 INTERFACE
    "$<$<COMPILE_LANGUAGE:HIP>:${runtime}/cuda_on_hip;${runtime}/warp32>")
  target_compile_options(wavemma_warp32 INTERFACE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-include wavemma_warp32.hpp>")
endblock()
