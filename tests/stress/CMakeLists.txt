# The spies reach into the library, so it is linked statically. docs/testing.md has the settings.
add_compile_options(-O1)

file(GLOB targets CONFIGURE_DEPENDS targets_*.c)
add_library(stress_support OBJECT spies.c fuzz.c ${targets})
target_link_libraries(stress_support PUBLIC upsweep_static ${CMOCKA})
target_include_directories(stress_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(stress_support PUBLIC UPS_HAVE_CUDA=$<BOOL:${UPSWEEP_CUDA_INCLUDES}>)
foreach(function malloc calloc realloc posix_memalign free mkdtemp mkostemp memfd_create posix_spawnp)
  target_link_options(stress_support INTERFACE LINKER:--wrap=${function})
endforeach()

file(GLOB suites CONFIGURE_DEPENDS test_*.c entries_*.c)
add_executable(upsweep_stress ${suites} catalogue.c ../c/cuda_calls.c)
target_link_libraries(upsweep_stress PRIVATE test_support stress_support)
add_suite(stress_cpu COMMAND upsweep_stress cpu SETTINGS ${lenient})

if(UPSWEEP_CUDA_INCLUDES)
  target_sources(stress_support PRIVATE spies_cuda.c)
  target_include_directories(stress_support SYSTEM PRIVATE ${UPSWEEP_CUDA_INCLUDES})
  add_dependencies(upsweep_stress fake_driver fake_nvrtc)
  add_suite(stress_cuda COMMAND upsweep_stress cuda [cs]* SETTINGS ${lenient})
  # A context that cannot be entered keeps its memory. The spies find every other leak.
  add_suite(stress_fake_gpu COMMAND upsweep_stress cuda SETTINGS ${lenient}:detect_leaks=0 ${on_fakes})
endif()

if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  add_executable(upsweep_fuzzer fuzzer.c ../c/support.c)
  target_link_libraries(upsweep_fuzzer PRIVATE stress_support)
  target_link_options(upsweep_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
