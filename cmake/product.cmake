# The compiler's driver, the command line, and the tests that go through the command line.
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

frit_layer(compiler frit_import frit_lower frit_emit frit_runtime)
# The cache tells one build of Frit from another by this.
target_link_options(frit_compiler INTERFACE LINKER:--build-id)

# All of the command but `main`, so that tests can link to it.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(frit_cli STATIC ${cli_sources})
target_link_libraries(frit_cli PUBLIC frit_compiler PkgConfig::CJSON)

add_executable(frit src/cli/main.c)
target_link_libraries(frit frit_cli)
# Relocating LLVM's tables would take a third of the command's start.
target_link_options(frit PRIVATE -no-pie)

if(FRIT_TESTS)
  add_test(NAME cli_commands_test COMMAND ${CMAKE_SOURCE_DIR}/tests/cli/commands_test.sh $<TARGET_FILE:frit>)

  # Each self-checking program runs on every kind of code that this build can make.
  set(ways "vm:--device=vm" "vm-O0:--device=vm -O0")
  if(FRIT_LLVM)
    list(APPEND ways "cpu:--device=cpu" "x86-64-v3:--device=cpu --cpu=x86-64-v3")
  endif()
  file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} tests/programs/*.mlir)
  foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    foreach(way ${ways})
      string(REGEX REPLACE "[: ]" ";" flags "${way}")
      list(POP_FRONT flags label)
      add_test(NAME program_${name}_${label} COMMAND frit check ${program} ${flags}
               WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
    endforeach()
  endforeach()
endif()
