# The runtime's drivers.
get_target_property(runtime_sources frit_runtime SOURCES)
foreach(driver vulkan cuda)
  string(TOUPPER ${driver} name)
  option(FRIT_${name} "Build the runtime's ${driver} driver" ON)
  if(FRIT_${name} AND runtime_sources MATCHES "/${driver}[a-z_]*\\.c")
    set_property(SOURCE src/runtime/device.c APPEND PROPERTY COMPILE_DEFINITIONS FRIT_HAS_${name})
  else()
    list(FILTER runtime_sources EXCLUDE REGEX "/${driver}[a-z_]*\\.c$")
  endif()
endforeach()
set_target_properties(frit_runtime PROPERTIES SOURCES "${runtime_sources}")

# The VM's loops must be vectorised, and its registers hold values of any type.
set_source_files_properties(
  src/runtime/vm.c src/runtime/vm_map.c src/runtime/vm_matmul.c PROPERTIES COMPILE_OPTIONS
  "-O2;-fno-strict-aliasing;-fno-math-errno;-fno-trapping-math;-fopenmp-simd")
