# Everything installed finds its neighbours by relative paths, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/upsweep)
install(TARGETS upsweep upsweep_static EXPORT upsweep)
install(DIRECTORY include/ fortran/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT upsweep NAMESPACE upsweep:: FILE upsweep-config.cmake
        DESTINATION ${package_directory})

# Before 1.0, a minor release may change the API.
write_basic_package_version_file(upsweep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/upsweep-config-version.cmake DESTINATION ${package_directory})

file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN UPSWEEP_SYSTEM_LIBRARIES " -l" private_libraries)
configure_file(cmake/upsweep.pc.in upsweep.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/upsweep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
