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
add_test(NAME vulkan_rough_math_test COMMAND ${CMAKE_COMMAND} -E env TEST_ROUGH=1
         $<TARGET_FILE:vulkan_math_test>)

foreach(name ${programs})
  frit_program_test(${name} vulkan tests/vulkan/validated $<TARGET_FILE:frit> check --device=vulkan)
endforeach()

if(FRIT_SANITIZE)  # for every program that may open Vulkan
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  target_sources(frit_runtime INTERFACE $<${is_program}:${CMAKE_SOURCE_DIR}/tests/vulkan/leaks.c>)
endif()
