# With FRIT_FUZZ, the fuzzers of the parsers.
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
