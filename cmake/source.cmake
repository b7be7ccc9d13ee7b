# The tests of generated C.
if(FRIT_TESTS)
  add_library(frit_as_c_support STATIC tests/source/as_c.c)
  target_include_directories(frit_as_c_support PUBLIC tests)
  target_link_libraries(frit_as_c_support PUBLIC frit_compiler)

  add_executable(frit_as_c src/cli/main.c tests/source/command.c)
  target_link_libraries(frit_as_c frit_cli frit_as_c_support)
  foreach(function frit_compilation_run frit_instance_create frit_context_call)
    target_link_options(frit_as_c PRIVATE LINKER:--wrap=${function})
  endforeach()
  foreach(name jax_contractions jax_control jax_indexing sort)
    add_test(NAME program_${name}_c COMMAND frit_as_c check tests/programs/${name}.mlir --device=vm
             WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  endforeach()
endif()
