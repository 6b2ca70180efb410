wavemma_add_check(docs.examples NEEDS MODEL COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/examples.py")
