# A project of its own, against an installed Upsweep.
cmake_minimum_required(VERSION 3.21)
project(particles LANGUAGES C)

find_package(upsweep_mpi REQUIRED)
add_executable(particles particles.c)
target_link_libraries(particles PRIVATE upsweep::upsweep_mpi m)
