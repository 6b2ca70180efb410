# These install the programs that this build has made, rather than compile them again.
if(WAVEMMA_TEST_LEVEL STREQUAL "smoke" OR NOT WAVEMMA_INSTALL)
  return()
endif()

function(add_package_test name class)
  wavemma_add_check(package.${name} ${ARGN} COMMAND Python3::Interpreter -B -m unittest -v ${class})
  set_property(TEST package.${name} APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/test/tools" "CMAKE=${CMAKE_COMMAND}"
    "CPACK=${CMAKE_CPACK_COMMAND}" "BUILD=${PROJECT_BINARY_DIR}" "VERSION=${PROJECT_VERSION}")
  set_property(TEST package.${name} APPEND PROPERTY SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endfunction()

add_package_test(headers install_test.Headers)
add_package_test(pkg-config install_test.PkgConfig)
add_package_test(subproject consumer_test.Subproject)
add_package_test(find-model consumer_test.FoundForModel NEEDS MODEL)
add_package_test(find-amd consumer_test.FoundForAmd NEEDS HIP)
add_package_test(find-nvidia consumer_test.FoundForNvidia NEEDS CUDA)
add_package_test(git consumer_test.Git NEEDS MODEL)
add_package_test(headers-deb archive_test.HeadersDeb)

if(wavemma_bench_types AND TARGET wavemma-bench.${wavemma_installed_place})
  add_package_test(tools install_test.Tools)
  add_package_test(tar archive_test.Tar)
  add_package_test(deb archive_test.Deb)
  list(GET wavemma_bench_types 0 type)
  set_property(TEST package.tools package.tar package.deb APPEND PROPERTY ENVIRONMENT BENCH_TYPE=${type})
  # Each writes its manifest into the build folder.
  set_tests_properties(package.tools package.tar package.deb PROPERTIES RESOURCE_LOCK install)
endif()
