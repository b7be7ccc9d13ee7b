# What single tests need besides their layer.
target_link_libraries(emit_math_test mpfr)
add_test(NAME compiler_inconsistent_comparator_test WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
         COMMAND frit check tests/compiler/inconsistent_comparator.mlir)
add_test(NAME layers_test COMMAND ${CMAKE_SOURCE_DIR}/tests/layers_test.sh)
add_test(NAME stored_modules_test COMMAND ${CMAKE_SOURCE_DIR}/tests/stored/modules_test.sh $<TARGET_FILE:frit>)
