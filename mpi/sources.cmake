# Gives a target the library's code. Both the C library and the Python extension are made with it.
function(add_mpi_sources target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)

  # A GPU compiles these two when a point set is made.
  set(text "")
  foreach(header ${folder}/regions.h ${folder}/steps.h)
    file(READ ${header} bytes HEX)
    string(APPEND text ${bytes})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," text "${text}")
  file(CONFIGURE OUTPUT steps_text.inc CONTENT "${text}0\n")

  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE=1)
  target_compile_options(${target} PRIVATE -fno-math-errno $<$<CONFIG:Release>:-O2>)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C m)
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()
