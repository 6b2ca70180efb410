# Installs all that needs no compiling. share/wavemma is laid out like the source tree, so the same
# CMake files and tools work in both. Relative links join it to bin/ and include/, and so the
# installed tree can move.

if(PROJECT_IS_TOP_LEVEL) # Nothing goes there, and GNUInstallDirs would want a compiler to guess it.
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Not used")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Sets `out` to the way from one install destination to another.
function(_wavemma_way out from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY "${from}" OUTPUT_VARIABLE way)
  set(${out} "${way}" PARENT_SCOPE)
endfunction()

# Installs, in `folder`, a link to `original` that has the same name.
function(_wavemma_install_link folder original)
  _wavemma_way(way "${folder}" "${original}")
  cmake_path(GET original FILENAME name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links/${folder}")
  file(CREATE_LINK "${way}" "${PROJECT_BINARY_DIR}/links/${folder}/${name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${folder}/${name}" DESTINATION "${folder}")
endfunction()

block()
  set(home "${CMAKE_INSTALL_DATADIR}/wavemma")

  install(DIRECTORY library/include/wavemma DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  _wavemma_install_link("${home}/library/include" "${CMAKE_INSTALL_INCLUDEDIR}/wavemma")
  # These have the vendors' file names, such as mma.h, so they must stay off every default path.
  install(DIRECTORY library/compat library/runtime DESTINATION "${home}/library" PATTERN .clang-tidy EXCLUDE)

  install(DIRECTORY tools/cxx tools/plot DESTINATION "${home}/tools" REGEX "/(__pycache__|tidy.py)$" EXCLUDE)
  foreach(tool wavemma-cxx wavemma-plot)
    install(PROGRAMS tools/${tool} DESTINATION "${home}/tools")
    _wavemma_install_link("${CMAKE_INSTALL_BINDIR}" "${home}/tools/${tool}")
  endforeach()
  install(PROGRAMS scripts/cuda-toolchain scripts/hip-toolchain scripts/try DESTINATION "${home}/scripts")
  install(FILES scripts/lib.sh DESTINATION "${home}/scripts")
  install(FILES samples/simple_gemm.cpp DESTINATION "${home}/samples")

  install(TARGETS wavemma EXPORT wavemma-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT wavemma-targets NAMESPACE wavemma:: DESTINATION "${home}/cmake")
  write_basic_package_version_file(generated/version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  # Only the installed copies have these names, so that find_package cannot stumble on the others.
  install(FILES cmake/installed-config.cmake DESTINATION "${home}/cmake" RENAME wavemma-config.cmake)
  install(FILES "${PROJECT_BINARY_DIR}/generated/version.cmake" DESTINATION "${home}/cmake"
          RENAME wavemma-config-version.cmake)
  install(FILES cmake/compat.cmake cmake/executable.cmake cmake/languages.cmake cmake/optimise_device.cfg
          DESTINATION "${home}/cmake")
  install(DIRECTORY cmake/rocwmma DESTINATION "${home}/cmake")

  set(pkgconfig "${CMAKE_INSTALL_DATADIR}/pkgconfig")
  _wavemma_way(way_to_include "${pkgconfig}" "${CMAKE_INSTALL_INCLUDEDIR}")
  configure_file(cmake/wavemma.pc.in generated/wavemma.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/generated/wavemma.pc" DESTINATION "${pkgconfig}")

  # Debian wants the licence under this name.
  install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/wavemma" RENAME copyright)
endblock()
