# For projects that call find_package(cudpp), with the names that CUDPP's own package gave them.
include(CMakeFindDependencyMacro)
find_dependency(upsweep PATHS "${CMAKE_CURRENT_LIST_DIR}/../upsweep" NO_DEFAULT_PATH)

foreach(cudpp_name cudpp cudpp_hash)
  if(NOT TARGET ${cudpp_name})
    add_library(${cudpp_name} INTERFACE IMPORTED)
    set_target_properties(${cudpp_name} PROPERTIES INTERFACE_LINK_LIBRARIES upsweep::${cudpp_name})
  endif()
endforeach()
unset(cudpp_name)
get_target_property(cudpp_INCLUDE_DIRS upsweep::cudpp INTERFACE_INCLUDE_DIRECTORIES)
