# The tests of CUDA. With LD_LIBRARY_PATH=build/mock, a mock stands in for the driver and NVRTC.
if(NOT FRIT_TESTS)
  return()
endif()

add_library(cuda_mock SHARED tests/cuda/mock/driver.c tests/cuda/mock/machine.c
            tests/cuda/mock/nvrtc.c src/emit/source_prelude.c src/base/dtype.c)
target_compile_definitions(cuda_mock PRIVATE MOCK_COMPILER="${CMAKE_C_COMPILER}"
                           MOCK_FOLDER="${CMAKE_SOURCE_DIR}/tests/cuda/mock")
# The sanitizers cannot follow its fibers.
target_compile_options(cuda_mock PRIVATE -fno-sanitize=all)
target_link_libraries(cuda_mock PRIVATE Threads::Threads)
target_link_options(cuda_mock PRIVATE LINKER:-Bsymbolic,--no-as-needed -lm)
set_target_properties(cuda_mock PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY mock)
add_custom_command(TARGET cuda_mock POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 mock/libnvrtc.so.13)

# What tests/cuda links to.
add_library(frit_cuda INTERFACE)
target_link_libraries(frit_cuda INTERFACE frit_compiler cuda_mock)
