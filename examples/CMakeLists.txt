add_executable(cloud cloud.c cloud_file.c)
target_link_libraries(cloud PRIVATE upsweep m)
