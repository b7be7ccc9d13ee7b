# The emitters, with or without LLVM.
option(FRIT_CROSS "Generate code for every architecture, not only for this machine's" ON)
frit_layer(emit frit_loop frit_runtime)

get_target_property(emit_sources frit_emit SOURCES)
if(FRIT_LLVM)
  list(FILTER emit_sources EXCLUDE REGEX "/no_llvm\\.c$")
  find_program(FRIT_LLVM_CONFIG NAMES llvm-config-19 llvm-config)
  if(NOT FRIT_LLVM_CONFIG)
    message(FATAL_ERROR "Install LLVM 19 (llvm-19-dev), or pass -DFRIT_LLVM=OFF for the VM alone")
  endif()
  function(frit_ask_llvm result)
    execute_process(COMMAND ${FRIT_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                    COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(answer UNIX_COMMAND "${answer}")
    set(${result} ${answer} PARENT_SCOPE)
  endfunction()
  frit_ask_llvm(llvm_headers --includedir)
  # Each has LLVM's name, Frit's, and the system's.
  foreach(back_end "X86;X86_64;x86_64" "AArch64;AARCH64;aarch64" "RISCV;RISCV64;riscv64")
    list(POP_FRONT back_end name architecture machine)
    if(FRIT_CROSS OR CMAKE_SYSTEM_PROCESSOR STREQUAL machine)
      list(APPEND llvm_parts ${name}codegen ${name}desc ${name}info)
      string(APPEND back_ends "X(${name}, FRIT_${architecture}) ")
    endif()
  endforeach()
  set_source_files_properties(src/emit/llvm.c PROPERTIES COMPILE_OPTIONS
                              "-DFRIT_BACK_ENDS(X)=${back_ends}")
  # Statically: the shared library is far larger and slow to load.
  frit_ask_llvm(llvm_libraries --link-static --libfiles ${llvm_parts})
  target_include_directories(frit_emit SYSTEM PRIVATE ${llvm_headers})
  set(llvm_needs z zstd stdc++)
  if(FRIT_PYTHON)  # a wheel must need no system package
    list(TRANSFORM llvm_needs REPLACE "^.+$" "-l:lib\\0.a")
  endif()
  target_link_libraries(frit_emit PUBLIC ${llvm_libraries} ${llvm_needs} m)
  target_link_options(frit_emit INTERFACE LINKER:--gc-sections LINKER:--as-needed
                      LINKER:--exclude-libs,ALL)
  # The default linker takes several times as long over these archives.
  find_program(FRIT_LLD ld.lld)
  if(FRIT_LLD)
    target_link_options(frit_emit INTERFACE -fuse-ld=lld)
  endif()
else()
  list(FILTER emit_sources EXCLUDE REGEX "/(llvm[a-z_]*|link)\\.c$")
endif()
set_target_properties(frit_emit PROPERTIES SOURCES "${emit_sources}")
