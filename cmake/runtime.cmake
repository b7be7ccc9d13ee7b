# The runtime's drivers, and the runtime as libraries of its own, in lib/.
get_target_property(runtime_sources frit_runtime SOURCES)
foreach(driver vm vulkan cuda)
  string(TOUPPER ${driver} name)
  option(FRIT_${name} "Build the runtime's ${driver} driver" ON)
  if(FRIT_${name})
    set_property(SOURCE src/runtime/device.c APPEND PROPERTY COMPILE_DEFINITIONS FRIT_HAS_${name})
  else()
    list(FILTER runtime_sources EXCLUDE REGEX "/${driver}[a-z_]*\\.c$")
  endif()
endforeach()
set_target_properties(frit_runtime PROPERTIES SOURCES "${runtime_sources}")
if(NOT FRIT_VM)
  if(FRIT_COMPILER OR FRIT_VULKAN OR FRIT_CUDA)
    message(FATAL_ERROR "The compiler and the GPUs' drivers need the VM")
  endif()
  target_compile_definitions(frit_runtime PRIVATE FRIT_NO_VM)
endif()

# The VM's loops must be vectorised, and its registers hold values of any type. -O3 would make most
# of them longer and no faster.
set_source_files_properties(
  src/runtime/vm.c src/runtime/vm_map.c src/runtime/vm_matmul.c PROPERTIES COMPILE_OPTIONS
  "-O2;-fno-strict-aliasing;-fno-math-errno;-fno-trapping-math;-fopenmp-simd")
set_property(SOURCE src/runtime/vm_matmul.c APPEND PROPERTY COMPILE_OPTIONS -O3)

# Has a shared library export the functions that some public headers declare, those in `more`, and
# nothing else. The layers that define them must come as objects.
function(frit_export library headers more)
  set(exports ${more})
  foreach(header ${headers})
    set(path ${CMAKE_SOURCE_DIR}/include/frit/${header}.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(REGEX MATCHALL "frit_[a-z_]+\\(" names "${text}")
    string(REPLACE "(" "" names "${names}")
    list(APPEND exports ${names})
  endforeach()
  set(map ${CMAKE_BINARY_DIR}/${library}.map)
  file(CONFIGURE OUTPUT ${map} CONTENT "{ global: ${exports}; local: *; };\n")
  target_link_options(${library} PRIVATE -static-libgcc LINKER:--version-script=${map}
                      LINKER:-Bsymbolic LINKER:--no-undefined)
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${map})
endfunction()

foreach(kind STATIC SHARED)
  string(TOLOWER frit_runtime_${kind} library)
  add_library(${library} ${kind} $<TARGET_OBJECTS:frit_base> $<TARGET_OBJECTS:frit_runtime>)
  target_link_libraries(${library} PRIVATE m -pthread)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME frit_runtime LINKER_LANGUAGE C
                        ARCHIVE_OUTPUT_DIRECTORY lib LIBRARY_OUTPUT_DIRECTORY lib)
endforeach()
frit_export(frit_runtime_shared runtime "")
