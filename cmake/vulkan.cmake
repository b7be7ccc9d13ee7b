# The tests of Vulkan, which run on its first device under Khronos's validation layer.
if(NOT FRIT_TESTS)
  return()
endif()

# What tests/vulkan links to. Its mock stands in for the loader.
add_library(frit_vulkan INTERFACE)
target_link_libraries(frit_vulkan INTERFACE frit_emit)
target_link_options(frit_vulkan INTERFACE LINKER:--wrap=dlopen,--wrap=dlsym)

foreach(name expand math)
  add_executable(vulkan_${name}_test tests/emit/${name}_test.c tests/vulkan/apply.c
                 tests/vulkan/harness.c tests/vulkan/mock.c)
  target_include_directories(vulkan_${name}_test PRIVATE tests)
  target_link_libraries(vulkan_${name}_test frit_vulkan cmocka mpfr)
  add_test(NAME vulkan_${name}_test COMMAND vulkan_${name}_test)
endforeach()
