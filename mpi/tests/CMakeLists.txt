if(TARGET upsweep_host_tests)
  target_sources(upsweep_host_tests PRIVATE kernels.c)
  target_include_directories(upsweep_host_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/..)
endif()

file(GLOB suites CONFIGURE_DEPENDS test_*.c)
add_executable(upsweep_mpi_tests ranks.c ${suites})
target_include_directories(upsweep_mpi_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/c)
target_link_libraries(upsweep_mpi_tests PRIVATE test_support upsweep_mpi)
target_compile_options(upsweep_mpi_tests PRIVATE -O0 -Wno-missing-field-initializers)
set_target_properties(upsweep_mpi_tests PROPERTIES ENABLE_EXPORTS ON)

# MPI's own start-up leaks.
file(STRINGS local.env settings REGEX "^[A-Z]")
list(APPEND settings ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0:detect_leaks=0)

function(add_ranks name ranks)
  add_suite(${name} SETTINGS ${settings} COMMAND
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:upsweep_mpi_tests> ${ARGN})
  # Beside another suite, every message would wait for a time slice.
  set_tests_properties(${name} PROPERTIES RUN_SERIAL ON TIMEOUT 300)
endfunction()

add_ranks(mpi_cpu_3 3 cpu)
if(NOT UPSWEEP_SANITIZE)
  foreach(ranks 1 2 4)
    add_ranks(mpi_cpu_${ranks} ${ranks} cpu)
  endforeach()
  add_ranks(mpi_cuda_3 3 cuda)
  add_ranks(large_mpi_cpu 2 --large cpu)
endif()
