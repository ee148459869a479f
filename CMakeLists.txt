cmake_minimum_required(VERSION 3.21)

file(STRINGS include/upsweep/status.h version REGEX "define UPS_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(upsweep VERSION ${version} LANGUAGES C
        DESCRIPTION "Data-parallel primitives for GPUs and CPUs")

option(UPSWEEP_CUDA "Build the CUDA back end if its headers are found" ON)
option(UPSWEEP_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(UPSWEEP_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(UPSWEEP_PYTHON "Build the Python extension" OFF)
option(UPSWEEP_TESTS "Build the tests (needs cmocka)" OFF)
option(UPSWEEP_BENCH "Build the benchmark (needs C++ and oneTBB; nvcc for the GPU peers)" OFF)
option(UPSWEEP_TUNING "Let environment variables override the chip tables" OFF)
option(UPSWEEP_WERROR "Make warnings errors" OFF)
option(UPSWEEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-format-truncation>"
  "$<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${UPSWEEP_WERROR}>>:-Werror>")
# A parent project without a build type still gets an optimised library.
add_compile_options("$<$<CONFIG:>:-O3>")
add_compile_definitions(_GNU_SOURCE=1)
if(UPSWEEP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
include(cmake/cuda_headers.cmake)
include(GNUInstallDirs)
set(UPSWEEP_SYSTEM_LIBRARIES ${OpenMP_C_LIB_NAMES} pthread ${CMAKE_DL_LIBS} m)
list(REMOVE_DUPLICATES UPSWEEP_SYSTEM_LIBRARIES)

add_subdirectory(src)
if(UPSWEEP_INSTALL)
  include(cmake/install.cmake)
endif()
if(UPSWEEP_PYTHON)
  add_subdirectory(python)
endif()
if(UPSWEEP_EXAMPLES)
  add_subdirectory(examples)
endif()
if(UPSWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(UPSWEEP_BENCH)
  add_subdirectory(bench)
endif()
