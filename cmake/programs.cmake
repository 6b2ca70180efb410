# The project's own programs are built once for each configured *place*:
#
#   model-<gpu>    each name in WAVEMMA_MODELS
#   hip, hip-w64   the gfx names in GPU_TARGETS, in one binary for each wave size
#   cuda           the sm_ names in GPU_TARGETS, in one binary

string(TOLOWER "${WAVEMMA_TEST_LEVEL}" WAVEMMA_TEST_LEVEL)
if(NOT WAVEMMA_TEST_LEVEL MATCHES "^(smoke|regression|extended)$")
  message(FATAL_ERROR "WAVEMMA_TEST_LEVEL is '${WAVEMMA_TEST_LEVEL}': use smoke, regression or extended.")
endif()

_wavemma_target_names(WAVEMMA_MODELS --model ${WAVEMMA_MODELS})
_wavemma_target_names(GPU_TARGETS --target ${GPU_TARGETS})
_wavemma_enable_languages(${GPU_TARGETS})
foreach(gpu IN LISTS GPU_TARGETS)
  if(gpu MATCHES "^sm_")
    list(APPEND wavemma_gpus_cuda ${gpu})
  elseif(gpu MATCHES "-w64$")
    list(APPEND wavemma_gpus_hip-w64 ${gpu})
  else()
    list(APPEND wavemma_gpus_hip ${gpu})
  endif()
endforeach()

add_library(wavemma_warnings INTERFACE)
target_compile_options(wavemma_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra;-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror,-Wno-unknown-pragmas>")

# wavemma_add_program(<name> SOURCES <file>... [HOST_SOURCES <file>...] [LIBRARIES <target>...]
#                     [MODELS all | first | <gpu>...] [GTEST | TEST [ARGS <argument>...]])
#
# Builds bin/<place>/<name> for each place. Its target is <name>.<place>; <name>.all builds
# them all, and the variable <name>_TARGETS lists them.
# <name>'s property WAVEMMA_PLACES lists the places.
#
#   SOURCES       HIP code, compiled for each place
#   HOST_SOURCES  plain C++, compiled once, as the target <name>.host
#   MODELS        which of WAVEMMA_MODELS to build for; all by default
#   TEST          runs it under ctest: see wavemma_add_test
#   GTEST         the same, linked with GoogleTest and its main
function(wavemma_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GTEST;TEST" "" "SOURCES;HOST_SOURCES;LIBRARIES;MODELS;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "wavemma_add_program(${name}): unknown argument ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(libraries wavemma_warnings ${arg_LIBRARIES})
  if(arg_GTEST)
    list(APPEND libraries GTest::gtest_main)
  endif()
  if(arg_HOST_SOURCES)
    add_library(${name}.host OBJECT ${arg_HOST_SOURCES})
    target_link_libraries(${name}.host PRIVATE wavemma::wavemma ${libraries})
    list(APPEND libraries ${name}.host)
  endif()

  set(places "")
  foreach(model IN LISTS WAVEMMA_MODELS)
    if(NOT arg_MODELS OR arg_MODELS STREQUAL "all" OR model IN_LIST arg_MODELS
       OR (arg_MODELS STREQUAL "first" AND NOT places))
      list(APPEND places model-${model})
      _wavemma_add_executable(${name}.model-${model} MODEL ${model} SOURCES ${arg_SOURCES})
    endif()
  endforeach()
  foreach(place hip hip-w64 cuda)
    if(wavemma_gpus_${place})
      list(APPEND places ${place})
      _wavemma_add_executable(${name}.${place} TARGETS ${wavemma_gpus_${place}} SOURCES ${arg_SOURCES})
    endif()
  endforeach()

  add_library(${name} INTERFACE)
  set_target_properties(${name} PROPERTIES WAVEMMA_PLACES "${places}")
  add_custom_target(${name}.all) # Ninja would take the bare name for one of the files.
  foreach(place IN LISTS places)
    add_dependencies(${name}.all ${name}.${place})
    target_link_libraries(${name}.${place} PRIVATE ${libraries})
    set_target_properties(${name}.${place} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/${place}")
  endforeach()
  list(TRANSFORM places PREPEND ${name}. OUTPUT_VARIABLE targets)
  set(${name}_TARGETS ${targets} PARENT_SCOPE)

  if(arg_GTEST OR arg_TEST)
    wavemma_add_test(${name} ${name} ${arg_ARGS})
  endif()
endfunction()

# wavemma_add_test(<name> <program> <argument>...)
#
# Runs a program from wavemma_add_program in each of its places, as the test <name>.<place>, with
# WAVEMMA_TEST_LEVEL in its environment. A GPU binary that prints "no GPU found" counts as skipped.
# With WAVEMMA_EMULATOR, a HIP binary runs once for each of its GPUs, as <name>.emulated-<gpu>.
function(wavemma_add_test name program)
  get_target_property(places ${program} WAVEMMA_PLACES)
  set(tests "")
  foreach(place IN LISTS places)
    set(command $<TARGET_FILE:${program}.${place}> ${ARGN})
    if(WAVEMMA_EMULATOR AND place MATCHES "^hip")
      foreach(gpu IN LISTS wavemma_gpus_${place})
        string(REPLACE "-w64" "" arch ${gpu})
        add_test(NAME ${name}.emulated-${gpu} COMMAND "${WAVEMMA_EMULATOR}" --arch ${arch} -- ${command})
        list(APPEND tests ${name}.emulated-${gpu})
      endforeach()
    else()
      add_test(NAME ${name}.${place} COMMAND ${command})
      list(APPEND tests ${name}.${place})
      if(NOT place MATCHES "^model")
        set_tests_properties(${name}.${place} PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU found")
      endif()
    endif()
  endforeach()
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT WAVEMMA_TEST_LEVEL=${WAVEMMA_TEST_LEVEL})
endfunction()
