# Targets for programs written against another library:
#
#   wavemma::rocwmma      <rocwmma/...>; with nvcc, HIP's names too
#   wavemma::nvcuda       <mma.h>; with the HIP compiler, CUDA's names too
#   wavemma::warp32       wavemma-cxx's --warp32
#   wavemma::no_warp32    its --no-warp32
#   wavemma::elementwise  its --elementwise
if(TARGET wavemma::warp32)
  return()
endif()

block()
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
  set(runtime "${root}/library/runtime")

  foreach(name rocwmma nvcuda warp32 no_warp32 elementwise)
    # Imported, so that a library which links one can be exported. Not SYSTEM, since such folders
    # come after the vendors' own.
    add_library(wavemma::${name} INTERFACE IMPORTED GLOBAL)
    set_target_properties(wavemma::${name} PROPERTIES SYSTEM OFF)
    add_library(wavemma_${name} ALIAS wavemma::${name})
    target_compile_features(wavemma::${name} INTERFACE cxx_std_17)
    target_include_directories(wavemma::${name} INTERFACE "${root}/library/include" "${root}/library/compat")
  endforeach()

  target_include_directories(wavemma::rocwmma INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${runtime}/hip_on_cuda>")
  target_include_directories(wavemma::nvcuda INTERFACE "$<$<COMPILE_LANGUAGE:HIP>:${runtime}/cuda_on_hip>")

  target_compile_definitions(wavemma::nvcuda INTERFACE "$<$<COMPILE_LANGUAGE:HIP>:WAVEMMA_NVCUDA_TARGET>")
  target_compile_definitions(wavemma::elementwise INTERFACE WAVEMMA_ELEMENTWISE=1)
  target_compile_definitions(wavemma::no_warp32 INTERFACE WAVEMMA_WARP32=0)
  target_compile_definitions(wavemma::warp32 INTERFACE WAVEMMA_WARP32=1)
  target_include_directories(wavemma::warp32 INTERFACE
    "$<$<COMPILE_LANGUAGE:HIP>:${runtime}/cuda_on_hip>")
  target_compile_options(wavemma::warp32 INTERFACE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-include wavemma_cuda/warp32.hpp>")
endblock()
