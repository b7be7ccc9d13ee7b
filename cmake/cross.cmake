# Tests of cross-compilation, where the cross compilers and qemu-user are installed.
set(cross_architectures aarch64 riscv64)
foreach(architecture ${cross_architectures})
  find_program(FRIT_GCC_${architecture} ${architecture}-linux-gnu-gcc)
  find_program(FRIT_QEMU_${architecture} qemu-${architecture})
  if(NOT (FRIT_TESTS AND FRIT_LLVM AND FRIT_CROSS AND FRIT_GCC_${architecture}
          AND FRIT_QEMU_${architecture}))
    return()
  endif()
endforeach()

# The command and the random programs, with their native code run under qemu.
add_library(emulated OBJECT tests/cross/emulated.c)
target_include_directories(emulated PUBLIC tests)
target_compile_definitions(emulated PRIVATE GUESTS="${CMAKE_BINARY_DIR}/guest-")
foreach(wrapped frit_destinations_choose frit_instance_create frit_context_call)
  target_link_options(emulated INTERFACE LINKER:--wrap=${wrapped})
endforeach()
add_executable(frit_emulated src/cli/main.c)
target_link_libraries(frit_emulated emulated frit_cli)
add_executable(random_emulated)
target_link_libraries(random_emulated emulated random)

# Their guests, each on the runtime alone.
file(GLOB guest_sources CONFIGURE_DEPENDS src/base/* src/runtime/* include/frit/* tests/cross/*.[ch])
foreach(architecture ${cross_architectures})
  set(gcc ${FRIT_GCC_${architecture}})
  set(folder runtime-${architecture})
  add_custom_command(OUTPUT guest-${architecture} DEPENDS ${guest_sources} VERBATIM
    COMMAND ${CMAKE_COMMAND} -S ${CMAKE_SOURCE_DIR} -B ${folder} -G ${CMAKE_GENERATOR}
            --log-level=WARNING -DFRIT_COMPILER=OFF -DFRIT_VULKAN=OFF -DFRIT_CUDA=OFF
            -DCMAKE_C_COMPILER=${gcc} -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
    COMMAND ${CMAKE_COMMAND} --build ${folder}
    COMMAND ${gcc} -static -I${CMAKE_SOURCE_DIR}/include -I${CMAKE_SOURCE_DIR}/tests
            ${CMAKE_SOURCE_DIR}/tests/cross/guest.c ${folder}/lib/libfrit_runtime.a -lm -pthread
            -o guest-${architecture})
  target_sources(emulated PRIVATE guest-${architecture})
endforeach()

add_test(NAME cross_commands_test COMMAND ${CMAKE_SOURCE_DIR}/tests/cross/commands_test.sh
         $<TARGET_FILE:frit> $<TARGET_FILE:frit_emulated>)
foreach(processor neoverse-v2 rv64gc)
  add_test(NAME random_programs_${processor} COMMAND random_emulated -n 40 embedded)
  set_tests_properties(random_programs_${processor} PROPERTIES ENVIRONMENT FRIT_EMULATED=${processor})
endforeach()
# With V, only programs that convert no floats to integers: qemu 7.2 aborts on vfcvt.rtz.
foreach(way "armv8-a;." "neoverse-v2;^jax_" "rv64gc;." "rv64gcv;^sort|^jax_(windows|indexing)$")
  list(POP_FRONT way processor pattern)
  set(chosen ${programs})
  list(FILTER chosen INCLUDE REGEX ${pattern})
  foreach(name ${chosen})
    frit_program_test(${name} ${processor} frit_emulated check)
    set_tests_properties(program_${name}_${processor} PROPERTIES ENVIRONMENT FRIT_EMULATED=${processor})
  endforeach()
endforeach()
