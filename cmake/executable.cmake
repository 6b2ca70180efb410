include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/compat.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/languages.cmake")

option(WAVEMMA_WARP32 "Give WARP32 to every wavemma_add_executable" OFF)
option(WAVEMMA_ELEMENTWISE "Give ELEMENTWISE to every wavemma_add_executable" OFF)

# wavemma_add_executable(<name> MODEL <gpu>      [WARP32 | NO_WARP32] [ELEMENTWISE] SOURCES <file>...)
# wavemma_add_executable(<name> TARGETS <gpu>... [WARP32 | NO_WARP32] [ELEMENTWISE] SOURCES <file>...)
#
# Adds an executable whose .cpp, .hip and .cu sources are HIP or CUDA code. It runs on the CPU model
# of one GPU, or on the given GPUs, all of one vendor. The options are wavemma-cxx's --warp32,
# --no-warp32 and --elementwise; without them each source gets what it needs.
# Link more with target_link_libraries(<name> PRIVATE ...).
#
# It enables the language that it needs. Inside a function CMake cannot, so enable that beforehand.
macro(wavemma_add_executable name)
  cmake_parse_arguments(_wavemma "WARP32;NO_WARP32;ELEMENTWISE" "MODEL" "TARGETS;SOURCES" ${ARGN})
  if(_wavemma_MODEL AND NOT CMAKE_CXX_COMPILER_LOADED)
    enable_language(CXX)
  endif()
  _wavemma_enable_languages(${_wavemma_TARGETS})
  _wavemma_add_executable(${name} ${ARGN})
  if(WAVEMMA_WARP32 AND NOT _wavemma_NO_WARP32)
    target_link_libraries(${name} PRIVATE wavemma::warp32)
  endif()
  if(WAVEMMA_ELEMENTWISE)
    target_link_libraries(${name} PRIVATE wavemma::elementwise)
  endif()
endmacro()

# wavemma_translate_cuda(<target>)
#
# Has the target's HIP sources compiled as wavemma-cxx compiles them: CUDA code among them gets
# 32-lane warps, and its inline PTX is translated. A launcher that the target has already still runs.
function(wavemma_translate_cuda name)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  get_property(launcher TARGET ${name} PROPERTY HIP_COMPILER_LAUNCHER)
  if(NOT "--launch" IN_LIST launcher)
    set_property(TARGET ${name} PROPERTY HIP_COMPILER_LAUNCHER "${root}/tools/wavemma-cxx" --launch ${launcher})
  endif()
endfunction()

# Has whatever links `library` optimise its AMD device code, even in a build that gives no -O flag.
# The installed package calls this too, so the flag is not exported.
function(_wavemma_optimise_device_code library)
  # ROCm's hip::device has C++ sources compiled as HIP.
  set(as_cxx "$<AND:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<TARGET_EXISTS:hip::device>>")
  set(is_amd "$<OR:$<COMPILE_LANG_AND_ID:HIP,Clang>,${as_cxx}>")
  set_property(TARGET ${library} PROPERTY INTERFACE_COMPILE_OPTIONS
    "$<BUILD_INTERFACE:$<${is_amd}:--config=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/optimise_device.cfg>>")
endfunction()

# CMake gives a file one language in a whole folder. So that one file can be built as several,
# a file with another language's suffix is reached through a one-line file with the right one.
function(_wavemma_add_sources name suffix)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    string(TOLOWER "${source}" lower)
    if(lower MATCHES "\\.(cpp|hip|cu|cc|cxx)$" AND NOT source MATCHES "\\.${suffix}$")
      cmake_path(GET source STEM stem)
      string(MD5 hash "${source}")
      string(SUBSTRING "${hash}" 0 8 hash)
      set(stub "${CMAKE_CURRENT_BINARY_DIR}/wavemma-sources/${stem}-${hash}.${suffix}")
      file(CONFIGURE OUTPUT "${stub}" CONTENT "#include \"@source@\"\n" @ONLY)
      set(source "${stub}")
    endif()
    target_sources(${name} PRIVATE "${source}")
  endforeach()
endfunction()

function(_wavemma_build_for_model name root model)
  if(NOT TARGET Boost::context OR NOT TARGET OpenMP::OpenMP_CXX)
    find_package(Boost CONFIG QUIET COMPONENTS context)
    if(NOT TARGET Boost::context)
      message(FATAL_ERROR "${name}: the CPU model needs Boost.Context: install libboost-context-dev "
                          "or its equivalent, or set Boost_ROOT.")
    endif()
    find_package(OpenMP REQUIRED COMPONENTS CXX)
  endif()
  target_link_libraries(${name} PRIVATE Boost::context OpenMP::OpenMP_CXX)
  target_include_directories(${name} PRIVATE "${root}/library/runtime/model" "${root}/library/runtime/cuda_on_hip")
  target_compile_options(${name} PRIVATE $<$<CONFIG:Debug>:-O0>) # wavemma-cxx would choose -O2.
  # CMake puts the compiler's path right after the launcher, so it becomes --compiler's value.
  set_target_properties(${name} PROPERTIES
    CXX_COMPILER_LAUNCHER "${root}/tools/wavemma-cxx;--model;${model};--compiler"
    CXX_SCAN_FOR_MODULES OFF)
endfunction()

function(_wavemma_build_for_amd name root targets)
  set(wave32 ${targets})
  list(FILTER wave32 EXCLUDE REGEX "^gfx9|-w64$")
  if(targets MATCHES "-w64")
    if(wave32)
      message(FATAL_ERROR "${name}: ${targets} differ in wave size. Build them separately.")
    endif()
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-mwavefrontsize64>)
  endif()
  list(TRANSFORM targets REPLACE "-w64$" "")
  set_target_properties(${name} PROPERTIES HIP_ARCHITECTURES "${targets}")
  target_compile_features(${name} PRIVATE hip_std_17)
  target_include_directories(${name} PRIVATE "${root}/library/runtime/cuda_on_hip")
  wavemma_translate_cuda(${name})
endfunction()

function(_wavemma_build_for_nvidia name root targets)
  list(TRANSFORM targets REPLACE "^sm_" "")
  list(TRANSFORM targets APPEND "-real" REGEX "[af]$") # Their PTX runs on no later GPU.
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${targets}")
  target_compile_features(${name} PRIVATE cuda_std_17)
  target_include_directories(${name} PRIVATE "${root}/library/runtime/hip_on_cuda")
  get_property(launcher TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER "${root}/tools/wavemma-cxx" --launch-nvcc ${launcher})
endfunction()

function(_wavemma_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WARP32;NO_WARP32;ELEMENTWISE" "MODEL" "TARGETS;SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR (arg_MODEL AND arg_TARGETS) OR NOT (arg_MODEL OR arg_TARGETS))
    message(FATAL_ERROR "wavemma_add_executable(${name}): give SOURCES, and either one MODEL or some TARGETS.")
  endif()
  if(arg_MODEL)
    _wavemma_target_names(gpus --model ${arg_MODEL})
  else()
    _wavemma_target_names(gpus --target ${arg_TARGETS})
  endif()
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)

  add_executable(${name})
  target_link_libraries(${name} PRIVATE wavemma::wavemma wavemma::nvcuda wavemma::rocwmma)
  if(arg_WARP32 AND arg_NO_WARP32)
    message(FATAL_ERROR "wavemma_add_executable(${name}): give WARP32 or NO_WARP32, not both.")
  endif()
  foreach(option WARP32 NO_WARP32 ELEMENTWISE)
    if(arg_${option})
      string(TOLOWER ${option} library)
      target_link_libraries(${name} PRIVATE wavemma::${library})
    endif()
  endforeach()

  if(arg_MODEL)
    _wavemma_add_sources(${name} cpp ${arg_SOURCES})
    _wavemma_build_for_model(${name} "${root}" ${gpus})
  elseif(NOT gpus MATCHES "sm_")
    _wavemma_add_sources(${name} hip ${arg_SOURCES})
    _wavemma_build_for_amd(${name} "${root}" "${gpus}")
  elseif(NOT gpus MATCHES "gfx")
    _wavemma_add_sources(${name} cu ${arg_SOURCES})
    _wavemma_build_for_nvidia(${name} "${root}" "${gpus}")
  else()
    message(FATAL_ERROR "${name}: AMD and NVIDIA targets need different compilers. Build them separately.")
  endif()
endfunction()
