set(UPSWEEP_BENCH_CCCL "" CACHE PATH "The include directory of a newer CCCL, as a second peer")
set(UPSWEEP_BENCH_GPU native CACHE STRING "What nvcc builds the GPU peers for, such as sm_90")
set(UPSWEEP_BENCH_CPU native CACHE STRING "What the CPU peers are built for, such as x86-64-v4")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(upsweep_bench ${sources})
target_link_libraries(upsweep_bench PRIVATE upsweep OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

enable_language(CXX)
find_package(TBB REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
file(GLOB cpu_peers CONFIGURE_DEPENDS peers/stl/*.cpp)
foreach(parallel 0 1)
  set(peer peer_stl_${parallel})
  add_library(${peer} MODULE ${cpu_peers})
  target_compile_features(${peer} PRIVATE cxx_std_17)
  target_compile_definitions(${peer} PRIVATE BENCH_PARALLEL=${parallel})
  target_compile_options(${peer} PRIVATE -march=${UPSWEEP_BENCH_CPU} -fopenmp-simd)
  target_link_libraries(${peer} PRIVATE TBB::tbb OpenMP::OpenMP_CXX)
  set_target_properties(${peer} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
endforeach()

file(GLOB cub_peers CONFIGURE_DEPENDS peers/cub/*.cu)
function(add_cub_peer name)
  set(nvcc ${UPSWEEP_NVCC} -O3 -std=c++17 -arch=${UPSWEEP_BENCH_GPU}
           -Xcompiler -fPIC,-fvisibility=hidden)
  foreach(source ${cub_peers})
    get_filename_component(family ${source} NAME_WE)
    list(APPEND objects ${name}_${family}.o)
    add_custom_command(OUTPUT ${name}_${family}.o
      COMMAND ${nvcc} ${ARGN} -c -o ${name}_${family}.o ${source}
      DEPENDS ${source} peers/cub/calls.cuh peers/offer.hpp peer.h VERBATIM)
  endforeach()
  add_custom_command(OUTPUT ${name}.so COMMAND ${nvcc} -shared -o ${name}.so ${objects}
    DEPENDS ${objects} VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${name}.so)
endfunction()

if(UPSWEEP_NVCC AND UPSWEEP_BENCH_GPU)
  add_cub_peer(peer_cub)
  if(UPSWEEP_BENCH_CCCL)
    add_cub_peer(peer_cub_newest -I${UPSWEEP_BENCH_CCCL})
  endif()
endif()
