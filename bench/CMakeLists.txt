set(UPSWEEP_BENCH_CCCL "" CACHE PATH "The include directory of a newer CCCL, as a second peer")
set(UPSWEEP_BENCH_GPU native CACHE STRING "What nvcc builds the GPU peers for, such as sm_90")
set(UPSWEEP_BENCH_CPU native CACHE STRING "What the CPU peers are built for, such as x86-64-v4")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(upsweep_bench ${sources} ../examples/cloud_file.c)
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

function(add_cpu_peer name)
  add_library(peer_${name} MODULE peers/${name}.cpp)
  target_compile_features(peer_${name} PRIVATE cxx_std_17)
  target_compile_options(peer_${name} PRIVATE -march=${UPSWEEP_BENCH_CPU})
  target_link_libraries(peer_${name} PRIVATE OpenMP::OpenMP_CXX ${ARGN})
  set_target_properties(peer_${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
endfunction()

find_library(HIGHWAY_SORT hwy_contrib)
if(HIGHWAY_SORT)
  add_cpu_peer(highway ${HIGHWAY_SORT} hwy)
endif()

find_path(IPS4O_INCLUDE ips4o.hpp)
if(IPS4O_INCLUDE)
  add_cpu_peer(ips4o atomic)
endif()

find_library(DIVSUFSORT divsufsort)
if(DIVSUFSORT)
  add_cpu_peer(divsufsort ${DIVSUFSORT})
endif()

# Neighbour searches. OMPL needs much of Boost, so it is timed only where it is installed already.
find_path(NANOFLANN_INCLUDE nanoflann.hpp)
find_path(OMPL_INCLUDE ompl/config.h PATH_SUFFIXES ompl-1.5 ompl-1.6 ompl-1.7)
find_path(EIGEN_INCLUDE Eigen/Core PATH_SUFFIXES eigen3)
if(NANOFLANN_INCLUDE)
  add_cpu_peer(nanoflann)
endif()
if(OMPL_INCLUDE AND EIGEN_INCLUDE)
  add_cpu_peer(ompl ompl)
  target_include_directories(peer_ompl SYSTEM PRIVATE ${OMPL_INCLUDE} ${EIGEN_INCLUDE})
endif()

find_library(LAPACK lapack)
if(LAPACK)
  add_cpu_peer(lapack ${LAPACK})
endif()
if(UPSWEEP_NVCC AND UPSWEEP_BENCH_GPU)
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::cusparse)
    add_cpu_peer(cusparse CUDA::cusparse CUDA::cudart_static)
  endif()
endif()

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

function(add_gpu_peer name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/peers/${name}.cu)
  add_custom_command(OUTPUT peer_${name}.so
    COMMAND ${UPSWEEP_NVCC} -O3 -std=c++17 -arch=${UPSWEEP_BENCH_GPU} -shared
            -Xcompiler -fPIC,-fvisibility=hidden -o peer_${name}.so ${source} ${ARGN}
    DEPENDS ${source} peers/offer.hpp peer.h VERBATIM)
  add_custom_target(peer_${name} ALL DEPENDS peer_${name}.so)
endfunction()

if(UPSWEEP_NVCC AND UPSWEEP_BENCH_GPU)
  add_gpu_peer(bare --extended-lambda)
  find_path(CURAND_INCLUDE curand.h HINTS ${UPSWEEP_CUDA_INCLUDES})
  if(CURAND_INCLUDE)
    add_gpu_peer(curand -lcurand)
  endif()
endif()

find_path(BOOST_FLAT_MAP boost/unordered/unordered_flat_map.hpp)
if(BOOST_FLAT_MAP)
  add_cpu_peer(flat_map)
endif()

add_subdirectory(cudpp)
