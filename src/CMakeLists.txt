# A file's name says how it is built: user_*.c when a plan is made, *_simd.c once for each SIMD
# level, and *_cuda.c, like cuda/, only where the CUDA headers are.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
file(GLOB user_sources CONFIGURE_DEPENDS */user_*.c)
file(GLOB simd_sources CONFIGURE_DEPENDS cpu/simd/*.c */*_simd.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.c */*_cuda.c)
list(REMOVE_ITEM sources ${user_sources} ${simd_sources} ${cuda_sources})
list(FILTER cuda_sources EXCLUDE REGEX "/absent\\.c$")

# What a plan may compile at run time.
file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     generic/*.h cpu/*loops.h cpu/words.h */user_*.c */*.cu */*.cuh */*launch.h)
list(JOIN embedded "," embedded_list)
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -D ROOT=${CMAKE_CURRENT_SOURCE_DIR} -D FILES=${embedded_list}
          -D OUTPUT=embedded.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_options(-ffp-contract=off)

# The built-in loops, once for each SIMD level. cpu/cpu.c lists the same flags.
function(add_level name)
  add_library(upsweep_${name} OBJECT ${simd_sources})
  target_compile_definitions(upsweep_${name} PRIVATE UPS_LEVEL=${name})
  target_compile_options(upsweep_${name} PRIVATE ${ARGN} -fno-trapping-math -fno-math-errno)
  if(UPSWEEP_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # GCC takes five times as long over these loops with UBSan's checks of pointers. ASan's stay.
    target_compile_options(upsweep_${name} PRIVATE
      -fno-sanitize=null,alignment,pointer-overflow,object-size)
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:upsweep_${name}> PARENT_SCOPE)
endfunction()

set(objects $<TARGET_OBJECTS:upsweep_core>)
add_level(baseline)
if(UPSWEEP_AVX AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_definitions(UPS_HAVE_AVX=1)
  add_level(avx2 -mavx2 -mf16c)
  add_level(avx512 -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

add_library(upsweep_core OBJECT ${sources} embedded.c)
target_link_libraries(upsweep_core PRIVATE OpenMP::OpenMP_C)
target_compile_definitions(upsweep_core PRIVATE
  UPS_PLATFORM="${CMAKE_SYSTEM_PROCESSOR}"
  UPS_TUNING=$<BOOL:${UPSWEEP_TUNING}>
  UPS_HAVE_CUDA=$<BOOL:${UPSWEEP_CUDA_INCLUDES}>
  UPS_HAVE_NVTX=$<AND:$<BOOL:${UPSWEEP_CUDA_INCLUDES}>,$<BOOL:${UPSWEEP_NVTX_INCLUDE}>>)
if(UPSWEEP_CUDA_INCLUDES)
  target_sources(upsweep_core PRIVATE ${cuda_sources})
  target_include_directories(upsweep_core SYSTEM PRIVATE ${UPSWEEP_CUDA_INCLUDES})
else()
  target_sources(upsweep_core PRIVATE cuda/absent.c)
endif()

add_library(upsweep SHARED ${objects})
add_library(upsweep_static STATIC ${objects})
foreach(library upsweep upsweep_static)
  add_library(upsweep::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # An installed package names its libraries, since their paths are those of this machine.
  target_link_libraries(${library} PRIVATE
    "$<BUILD_INTERFACE:${OpenMP_C_LIBRARIES};Threads::Threads;${CMAKE_DL_LIBS};m>"
    "$<INSTALL_INTERFACE:${UPSWEEP_SYSTEM_LIBRARIES}>")
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME upsweep
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(upsweep PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# Unloading the library would unload OpenMP under its own running threads.
target_link_options(upsweep PRIVATE -Wl,-z,nodelete -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
