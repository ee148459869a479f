cmake_minimum_required(VERSION 3.21)
project(upsweep_mpi LANGUAGES C)
set(CMAKE_C_STANDARD 11)

find_package(MPI 3.0 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# The core is not built again. upsweep._core has it, and is loaded first. An empty library with the
# same soname makes the loader look there, and refuse any other version.
file(WRITE ${PROJECT_BINARY_DIR}/empty.c "typedef int nothing;\n")
add_library(core SHARED ${PROJECT_BINARY_DIR}/empty.c)
set_target_properties(core PROPERTIES
  OUTPUT_NAME upsweep-python SOVERSION ${SKBUILD_PROJECT_VERSION})

include(../sources.cmake)
python_add_library(_ranks MODULE module.c)
add_mpi_sources(_ranks)
target_include_directories(_ranks PRIVATE ../include ../../include ../../python/src)
target_compile_definitions(_ranks PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_link_options(_ranks PRIVATE LINKER:--no-as-needed,-Bsymbolic)
target_link_libraries(_ranks PRIVATE core MPI::MPI_C)
set_target_properties(_ranks PROPERTIES SUFFIX .abi3.so)
install(TARGETS _ranks DESTINATION upsweep_mpi)
