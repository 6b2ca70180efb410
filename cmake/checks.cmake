# What the tests can use besides wavemma_add_program:
#
#   WAVEMMA_CXX                                  the path of wavemma-cxx
#   WAVEMMA_HIP_COMPILER, WAVEMMA_CUDA_COMPILER  the compilers that it finds, or empty
#   GTest::gtest, Python3::Interpreter

find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED)

set(WAVEMMA_CXX "${PROJECT_SOURCE_DIR}/tools/wavemma-cxx")
if(WAVEMMA_REQUIRE_COMPILERS)
  set(required REQUIRED)
endif()
_wavemma_find_compiler(WAVEMMA_HIP_COMPILER hip ${required})
_wavemma_find_compiler(WAVEMMA_CUDA_COMPILER cuda ${required})

# wavemma_add_check(<name> [NEEDS HIP | CUDA | MODEL] COMMAND <word>...)
#
# Adds a test that calls a compiler through wavemma-cxx. Without that back end the test says that it
# was skipped, or, with WAVEMMA_REQUIRE_COMPILERS, configuration fails.
function(wavemma_add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS" "COMMAND")
  if(arg_NEEDS MATCHES "^(HIP|CUDA)$" AND NOT WAVEMMA_${arg_NEEDS}_COMPILER)
    set(reason "no ${arg_NEEDS} compiler was found")
  elseif(arg_NEEDS STREQUAL "MODEL" AND NOT WAVEMMA_MODELS)
    set(reason "WAVEMMA_MODELS is empty")
  else()
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    set_property(TEST ${name} PROPERTY ENVIRONMENT
      "CXX=${CMAKE_CXX_COMPILER}" "HIPCXX=${WAVEMMA_HIP_COMPILER}" "CUDACXX=${WAVEMMA_CUDA_COMPILER}"
      WAVEMMA_TEST_LEVEL=${WAVEMMA_TEST_LEVEL})
    return()
  endif()
  if(WAVEMMA_REQUIRE_COMPILERS)
    message(FATAL_ERROR "${name} cannot run: ${reason}.")
  endif()
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()
