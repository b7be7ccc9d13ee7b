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
  foreach(name ${programs})
    frit_program_test(${name} vm frit check --device=vm)
    frit_program_test(${name} vm-O0 frit check --device=vm -O0)
    if(FRIT_LLVM)
      frit_program_test(${name} cpu frit check --device=cpu)
      frit_program_test(${name} x86-64-v3 frit check --device=cpu --cpu=x86-64-v3)
    endif()
  endforeach()
endif()
