# CUDPP's two libraries, on Upsweep's public API.
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/(hash|object)\\.c$")

# A GPU compiles items.h too, so the library keeps its text.
file(READ src/items.h bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT items.h.bytes CONTENT "${bytes}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/items.h)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
include_directories(include ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include)
if(UPSWEEP_AVX AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_definitions(CUDPP_HAVE_AVX=1)
endif()

add_library(cudpp_common OBJECT src/object.c)
add_library(cudpp_objects OBJECT ${sources})
add_library(cudpp_hash_objects OBJECT src/hash.c)
target_link_libraries(cudpp_objects PRIVATE OpenMP::OpenMP_C)

foreach(name cudpp cudpp_hash)
  set(objects $<TARGET_OBJECTS:${name}_objects> $<TARGET_OBJECTS:cudpp_common>)
  add_library(${name} SHARED ${objects})
  add_library(${name}_static STATIC ${objects})
  target_link_libraries(${name} PRIVATE upsweep ${OpenMP_C_LIBRARIES} ${CMAKE_DL_LIBS})
  target_link_libraries(${name}_static PRIVATE upsweep_static)
  # Old makefiles do not name libupsweep, so the libraries find it beside themselves.
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN)
  foreach(library ${name} ${name}_static)
    add_library(upsweep::${library} ALIAS ${library})
    target_include_directories(${library} INTERFACE
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_target_properties(${library} PROPERTIES
      OUTPUT_NAME ${name}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  endforeach()
endforeach()
target_link_libraries(cudpp_hash INTERFACE cudpp)
target_link_libraries(cudpp_hash_static INTERFACE cudpp_static)

if(NOT UPSWEEP_INSTALL)
  return()
endif()

install(TARGETS cudpp cudpp_static cudpp_hash cudpp_hash_static EXPORT upsweep)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
function(install_pc name version folder libraries)
  configure_file(cmake/cudpp.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pc(cudpp 2.3 "" -lcudpp)
install_pc(cudpp_hash 2.3 "" "-lcudpp_hash -lcudpp")
install_pc(cudpp-1.1 1.1.1 /cudpp-1.1 -lcudpp)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cudpp-config-version.cmake
  VERSION 2.3 COMPATIBILITY SameMajorVersion)
install(FILES cmake/cudpp-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/cudpp-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cudpp)
