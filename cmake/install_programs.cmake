# Installs the compiled tools.

install(TARGETS wavemma-layout)

# wavemma-bench is built for several places, and one of them is installed.
set(WAVEMMA_INSTALL_PLACE "" CACHE STRING
    "Which wavemma-bench to install: model, hip, hip-w64 or cuda. By default, one for a GPU if it is built")

block(PROPAGATE wavemma_installed_place)
  get_target_property(places wavemma-bench WAVEMMA_PLACES)
  string(TOLOWER "${WAVEMMA_INSTALL_PLACE}" wanted)
  set(matches ${places})
  if(wanted)
    list(FILTER matches INCLUDE REGEX "^${wanted}(-(gfx|sm_).*)?$")
    if(NOT matches)
      list(JOIN places ", " places)
      message(FATAL_ERROR "WAVEMMA_INSTALL_PLACE is '${wanted}', but wavemma-bench is built for: ${places}.")
    endif()
  endif()

  list(POP_BACK matches place) # The model comes first.
  set(wavemma_installed_place ${place})
  if(place)
    message(STATUS "wavemma-bench to install: ${place}")
    # It keeps finding the vendor's libraries, which are seldom on the loader's path.
    set_target_properties(wavemma-bench.${place} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS wavemma-bench.${place})
  endif()
endblock()
