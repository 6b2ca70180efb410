# With the python3 on PATH, as a user runs the script: matplotlib may be in a virtual environment.
add_test(NAME plot.reading COMMAND python3 -B -m unittest plot_test.Reading)
add_test(NAME plot.drawing COMMAND python3 -B -m unittest -v plot_test.Drawing)
set_tests_properties(plot.reading plot.drawing PROPERTIES
  ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tools"
  SKIP_REGULAR_EXPRESSION "python3 has no matplotlib")
