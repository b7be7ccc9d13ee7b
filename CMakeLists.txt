cmake_minimum_required(VERSION 3.20)
project(frit VERSION 0.1.0 LANGUAGES C)

option(FRIT_LLVM "Generate native code with LLVM; without it, programs run on the VM" ON)
option(FRIT_COMPILER "Build the compiler and the command; without them, only the runtime" ON)
option(FRIT_TESTS "Build the tests" ON)
option(FRIT_PYTHON "Build the Python package" OFF)
set(FRIT_SANITIZE OFF CACHE STRING "ON for ASan and UBSan, or thread for TSan")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE FRIT_VERSION="${PROJECT_VERSION}")
# Contraction would make the scalar evaluators round differently from the generated code.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Werror -Wno-missing-field-initializers
                    -ffp-contract=off)
if(FRIT_SANITIZE STREQUAL thread)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(FRIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(include src)

find_package(Threads REQUIRED)

# One library for each folder of src/, linked to the layers that it may include.
function(frit_layer name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
  add_library(frit_${name} STATIC ${sources})
  target_link_libraries(frit_${name} PUBLIC ${ARGN})
endfunction()

frit_layer(base m)
frit_layer(runtime frit_base Threads::Threads)
if(NOT FRIT_COMPILER)
  include(cmake/runtime.cmake)
  include(cmake/install.cmake)
  return()
endif()

find_package(PkgConfig REQUIRED)
frit_layer(mlir frit_base)
frit_layer(graph frit_base)
frit_layer(import frit_mlir frit_graph)
frit_layer(plan frit_graph)
frit_layer(loop frit_base)
frit_layer(lower frit_plan frit_loop)

# The self-checking programs, by name. Each part runs them on its own kind of code.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/tests/programs tests/programs/*.mlir)
list(TRANSFORM programs REPLACE "\\.mlir$" "")
# Adds the test program_NAME_WAY: a command, with the program as its last argument.
function(frit_program_test name way)
  add_test(NAME program_${name}_${way} COMMAND ${ARGN} tests/programs/${name}.mlir
           WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
endfunction()

foreach(part emit product pjrt runtime vulkan cuda source random cross fuzz install)
  include(cmake/${part}.cmake)
endforeach()

if(FRIT_TESTS)
  enable_testing()
  # tests/LAYER/NAME_test.c is a cmocka program, LAYER_NAME_test, linked to that layer and to the
  # other C files of its folder.
  file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/tests tests/*/*_test.c)
  if(NOT FRIT_VULKAN)
    list(FILTER tests EXCLUDE REGEX "^vulkan/")
  endif()
  foreach(test ${tests})
    get_filename_component(layer ${test} DIRECTORY)
    get_filename_component(name ${test} NAME_WE)
    file(GLOB support CONFIGURE_DEPENDS tests/${layer}/*.c)
    list(FILTER support EXCLUDE REGEX "_test\\.c$")
    add_executable(${layer}_${name} tests/${test} ${support})
    target_include_directories(${layer}_${name} PRIVATE tests)
    target_link_libraries(${layer}_${name} frit_${layer} cmocka)
    if(layer STREQUAL compiler)  # for its faults.c
      target_link_options(${layer}_${name} PRIVATE
                          LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=mmap)
    endif()
    add_test(NAME ${layer}_${name} COMMAND ${layer}_${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  endforeach()
  include(cmake/tests.cmake)
endif()
if(FRIT_PYTHON)
  include(cmake/python.cmake)
endif()
