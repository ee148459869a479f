add_executable(cloud cloud.c cloud_file.c)
target_link_libraries(cloud PRIVATE upsweep m)

add_executable(planner planner.c)
target_link_libraries(planner PRIVATE upsweep m)

add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE upsweep m)
