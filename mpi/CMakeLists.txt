# The C library, as a part of the main build. `pip install ./mpi` uses python/CMakeLists.txt instead.
find_package(MPI 3.0 QUIET COMPONENTS C)
if(NOT MPI_FOUND)
  message(STATUS "MPI was not found, so upsweep_mpi is not built")
  return()
endif()

include(sources.cmake)
add_library(upsweep_mpi SHARED)
add_library(upsweep::upsweep_mpi ALIAS upsweep_mpi)
add_mpi_sources(upsweep_mpi)
target_include_directories(upsweep_mpi PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(upsweep_mpi PUBLIC upsweep MPI::MPI_C)
set_target_properties(upsweep_mpi PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN)

if(UPSWEEP_INSTALL)
  set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep_mpi)
  install(TARGETS upsweep_mpi EXPORT upsweep_mpi)
  install(FILES include/upsweep_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT upsweep_mpi NAMESPACE upsweep:: FILE targets.cmake DESTINATION ${package_directory})
  install(FILES upsweep_mpi-config.cmake DESTINATION ${package_directory})
  install(FILES ${PROJECT_BINARY_DIR}/upsweep-config-version.cmake
          RENAME upsweep_mpi-config-version.cmake DESTINATION ${package_directory})
  file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  configure_file(upsweep_mpi.pc.in upsweep_mpi.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/upsweep_mpi.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
if(UPSWEEP_EXAMPLES)
  add_executable(particles examples/particles.c)
  target_link_libraries(particles PRIVATE upsweep_mpi m)
endif()
if(UPSWEEP_TESTS)
  add_subdirectory(tests)
endif()
if(UPSWEEP_BENCH)
  add_executable(upsweep_mpi_bench bench/scaling.c bench/traffic.c)
  target_link_libraries(upsweep_mpi_bench PRIVATE upsweep_mpi m)
  set_target_properties(upsweep_mpi_bench PROPERTIES ENABLE_EXPORTS ON)
endif()
