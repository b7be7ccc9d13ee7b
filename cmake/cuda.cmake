# The tests of CUDA. With LD_LIBRARY_PATH=build/mock, a mock stands in for the driver and NVRTC.
if(NOT FRIT_TESTS)
  return()
endif()

if(NOT FRIT_CUDA OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)  # which the mock's fibers need
  cmake_language(DEFER CALL set_target_properties cuda_driver_test PROPERTIES EXCLUDE_FROM_ALL ON)
  cmake_language(DEFER CALL set_tests_properties cuda_driver_test PROPERTIES DISABLED ON)
  return()
endif()

add_library(cuda_mock SHARED tests/cuda/mock/driver.c tests/cuda/mock/machine.c
            tests/cuda/mock/nvrtc.c src/emit/source_prelude.c src/base/dtype.c)
target_compile_definitions(cuda_mock PRIVATE MOCK_COMPILER="${CMAKE_C_COMPILER}"
                           MOCK_FOLDER="${CMAKE_SOURCE_DIR}/tests/cuda/mock")
# The sanitizers cannot follow its fibers.
target_compile_options(cuda_mock PRIVATE -fno-sanitize=all)
target_link_libraries(cuda_mock PRIVATE Threads::Threads)
target_link_options(cuda_mock PRIVATE LINKER:-Bsymbolic-functions,--no-as-needed -lm)
set_target_properties(cuda_mock PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY mock)
add_custom_command(TARGET cuda_mock POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 mock/libnvrtc.so.13)

# What tests/cuda links to. Its search path leads to the mock before any real library.
add_library(frit_cuda INTERFACE)
target_link_libraries(frit_cuda INTERFACE frit_compiler cuda_mock)
target_link_options(frit_cuda INTERFACE LINKER:--wrap=dlopen,--wrap=dlsym,--disable-new-dtags)

find_path(FRIT_CUDA_HEADERS nvrtc.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_file(FRIT_NVRTC NAMES libnvrtc.so.13 libnvrtc.so.12 PATHS ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES lib64)

# A test that exits with 77 is skipped.
function(frit_cuda_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(FRIT_CUDA_HEADERS)
  frit_cuda_test(cuda_headers_test ${CMAKE_C_COMPILER} -fsyntax-only -Isrc -I${FRIT_CUDA_HEADERS}
                 tests/cuda/nvidia/headers.c)
else()
  frit_cuda_test(cuda_headers_test sh -c "echo the CUDA toolkit is not installed && exit 77")
endif()

set(mocked FRIT_CACHE=off LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/mock)
if(NOT FRIT_SANITIZE)  # NVRTC leaks
  frit_cuda_test(cuda_nvrtc_test tests/cuda/nvidia/nvrtc_test.sh $<TARGET_FILE:frit>)
  if(FRIT_NVRTC)
    list(APPEND mocked FRIT_MOCK_NVRTC=${FRIT_NVRTC})
  endif()
endif()

foreach(name ${programs})
  set(check $<TARGET_FILE:frit> check tests/programs/${name}.mlir --device=cuda)
  frit_cuda_test(program_${name}_cuda tests/cuda/nvidia/on_gpu ${check})
  if(NOT name STREQUAL linalg_products)  # which takes 20 s to emulate
    frit_cuda_test(program_${name}_cuda_mock ${CMAKE_COMMAND} -E env ${mocked} ${check})
  endif()
endforeach()
