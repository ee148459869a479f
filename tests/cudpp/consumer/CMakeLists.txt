# A project written for CUDPP's own package. Its source is old.c, in the build directory.
cmake_minimum_required(VERSION 3.21)
project(old C)
find_package(cudpp 2.0 REQUIRED)
include_directories(${cudpp_INCLUDE_DIRS})

add_executable(shared ${PROJECT_BINARY_DIR}/old.c)
target_link_libraries(shared cudpp_hash cudpp)
add_executable(static ${PROJECT_BINARY_DIR}/old.c)
target_link_libraries(static upsweep::cudpp_hash_static)
