# Random programs and huge tensors, and with FRIT_FUZZ the fuzzers of the parsers.
if(FRIT_TESTS)
  file(GLOB random_sources CONFIGURE_DEPENDS tests/random/*.c)
  add_executable(random_programs ${random_sources})
  target_include_directories(random_programs PRIVATE tests)
  target_compile_definitions(random_programs PRIVATE
                             FRIT_XLA_DRIVER="${CMAKE_SOURCE_DIR}/tests/random/xla.py")
  target_link_libraries(random_programs frit_compiler)
  add_test(NAME random_programs COMMAND random_programs -n 500 cpu vm threads)
  if(FRIT_LLVM AND NOT FRIT_SANITIZE)
    add_test(NAME huge_tensors COMMAND frit check ${CMAKE_SOURCE_DIR}/tests/compiler/huge.mlir)
  endif()
endif()

if(FRIT_SANITIZE)
  target_compile_definitions(frit_base PRIVATE FRIT_SANITIZE)
endif()
if(FRIT_FUZZ)  # as tests/fuzz/fuzz.sh sets it
  # These are never run, and instrumented they cannot be vectorised.
  set_source_files_properties(src/runtime/vm_map.c src/runtime/vm_matmul.c
                              PROPERTIES COMPILE_OPTIONS -O0)
  add_executable(fuzz_parsers tests/fuzz/parsers.c)
  target_link_libraries(fuzz_parsers frit_cli)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer LINKER:--wrap=frit_data_allocate)
endif()
