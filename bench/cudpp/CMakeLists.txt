add_executable(cudpp_bench calls.c main.c)
target_link_libraries(cudpp_bench PRIVATE cudpp_hash upsweep)
