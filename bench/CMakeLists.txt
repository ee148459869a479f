set(UPSWEEP_BENCH_CCCL "" CACHE PATH "The include directory of a newer CCCL, as a second peer")
set(UPSWEEP_BENCH_GPU native CACHE STRING "What nvcc builds the GPU peers for, such as sm_90")
set(UPSWEEP_BENCH_CPU native CACHE STRING "What the CPU peers are built for, such as x86-64-v4")

add_executable(upsweep_bench main.c harness.c sweep.c values.c bench_scan.c bench_reduce.c
               bench_map.c bench_histogram.c)
target_link_libraries(upsweep_bench PRIVATE upsweep OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

enable_language(CXX)
find_package(TBB REQUIRED)
foreach(parallel 0 1)
  set(peer peer_stl_${parallel})
  add_library(${peer} MODULE peers/parallel_stl.cpp)
  target_compile_features(${peer} PRIVATE cxx_std_17)
  target_compile_definitions(${peer} PRIVATE BENCH_PARALLEL=${parallel})
  target_compile_options(${peer} PRIVATE -march=${UPSWEEP_BENCH_CPU} -fopenmp-simd)
  target_link_libraries(${peer} PRIVATE TBB::tbb)
  set_target_properties(${peer} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
endforeach()

function(add_cub_peer name)
  add_custom_command(
    OUTPUT ${name}.so
    COMMAND ${UPSWEEP_NVCC} -O3 -std=c++17 -arch=${UPSWEEP_BENCH_GPU} -shared
            -Xcompiler -fPIC,-fvisibility=hidden ${ARGN}
            -o ${name}.so ${CMAKE_CURRENT_SOURCE_DIR}/peers/cub.cu
    DEPENDS peers/cub.cu peer.h
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${name}.so)
endfunction()

if(UPSWEEP_NVCC AND UPSWEEP_BENCH_GPU)
  add_cub_peer(peer_cub)
  if(UPSWEEP_BENCH_CCCL)
    add_cub_peer(peer_cub_newest -I${UPSWEEP_BENCH_CCCL})
  endif()
endif()
