# Enables CMake's HIP and CUDA languages with the compilers that wavemma-cxx would use.
include_guard(GLOBAL)

# Sets `out` to a list of GPUs' names in lower case. Commas and spaces separate names too.
# `flag` is wavemma-cxx's --target or --model, and that judges a name which is not plainly listed.
function(_wavemma_target_names out flag)
  set(tools "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../tools")
  file(READ "${tools}/cxx/gpus.inc" listed)
  string(REGEX MATCHALL "(gfx|sm_)[-0-9a-z]+" listed "${listed}")
  string(TOLOWER "${ARGN}" names)
  string(REGEX MATCHALL "[^;, ]+" names "${names}")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    string(REGEX REPLACE "^(gfx[^:]+)(:(sramecc|xnack)[+-])*$" "\\1" gpu "${name}")
    string(REGEX REPLACE "^(gfx.+)-w64$" "\\1" gpu "${gpu}")
    if(gpu IN_LIST listed)
      continue()
    endif()
    set(compiler "${CMAKE_HIP_COMPILER}")
    if(name MATCHES "^sm_")
      set(compiler "${CMAKE_CUDA_COMPILER}")
    endif()
    execute_process(COMMAND "${tools}/wavemma-cxx" --check-names ${flag} ${name} "--compiler=${compiler}"
                    RESULT_VARIABLE failed ERROR_VARIABLE reason)
    if(failed)
      string(REGEX REPLACE "^wavemma-cxx: error: " "" reason "${reason}")
      message(FATAL_ERROR "wavemma: ${reason}")
    endif()
  endforeach()
  set(${out} "${names}" PARENT_SCOPE)
endfunction()

# Sets `out` to the compiler of `kind` (hip or cuda), or to nothing.
function(_wavemma_find_compiler out kind)
  execute_process(COMMAND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../tools/wavemma-cxx" --find ${kind}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE
                  ERROR_VARIABLE reason ERROR_STRIP_TRAILING_WHITESPACE)
  if(NOT path AND "REQUIRED" IN_LIST ARGN)
    message(FATAL_ERROR "${reason}")
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

# CMake refuses hipcc, which is a wrapper, and wants the clang behind it.
function(_wavemma_choose_hip_compiler)
  _wavemma_find_compiler(hipcc hip REQUIRED)
  cmake_path(GET hipcc PARENT_PATH bin)
  if(EXISTS "${bin}/../toolchain.cmake") # From scripts/hip-toolchain.
    include("${bin}/../toolchain.cmake")
  elseif(hipcc MATCHES "hipcc$")
    execute_process(COMMAND "${hipcc}" --version OUTPUT_VARIABLE version ERROR_QUIET)
    string(REGEX MATCH "InstalledDir: ([^\n]+)" _ "${version}")
    find_program(CMAKE_HIP_COMPILER clang++ HINTS "${CMAKE_MATCH_1}" REQUIRED)
  else()
    set(CMAKE_HIP_COMPILER "${hipcc}" CACHE FILEPATH "HIP compiler")
  endif()
endfunction()

# A macro, because a language can be enabled only at file scope.
macro(_wavemma_enable_languages)
  _wavemma_target_names(_wavemma_gpus --target ${ARGN})
  if(_wavemma_gpus MATCHES "gfx[0-9a-f]+(-[0-9])?(-generic)?" AND NOT CMAKE_HIP_COMPILER_LOADED)
    if(NOT CMAKE_HIP_ARCHITECTURES) # CMake would ask the machine, which may have no GPU.
      set(CMAKE_HIP_ARCHITECTURES "${CMAKE_MATCH_0}" CACHE STRING "HIP architectures")
    endif()
    if(NOT CMAKE_HIP_COMPILER)
      _wavemma_choose_hip_compiler()
    endif()
    enable_language(HIP)
  endif()
  if(_wavemma_gpus MATCHES "sm_" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT CMAKE_CUDA_COMPILER)
      _wavemma_find_compiler(_wavemma_nvcc cuda REQUIRED)
      set(CMAKE_CUDA_COMPILER "${_wavemma_nvcc}" CACHE FILEPATH "CUDA compiler")
    endif()
    enable_language(CUDA)
  endif()
endmacro()
