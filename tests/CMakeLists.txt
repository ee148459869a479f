find_library(CMOCKA cmocka REQUIRED)
add_compile_options(-Wno-missing-field-initializers)

add_library(test_support OBJECT c/main.c c/support.c)
target_link_libraries(test_support PUBLIC ${CMOCKA} Threads::Threads ${CMAKE_DL_LIBS} m)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/include)

file(GLOB suites CONFIGURE_DEPENDS c/*.c)
list(FILTER suites EXCLUDE REGEX "/(main|support)\\.c$")
add_executable(upsweep_tests ${suites})
target_link_libraries(upsweep_tests PRIVATE test_support upsweep)

set(UPSWEEP_TEST_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where the tests keep compiled code")

# Suites run side by side, so idle threads must not spin.
function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "" "COMMAND;SETTINGS")
  add_test(NAME ${name} COMMAND ${suite_COMMAND})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "UPSWEEP_CACHE_DIR=${UPSWEEP_TEST_CACHE};OMP_WAIT_POLICY=passive;${suite_SETTINGS}"
    SKIP_REGULAR_EXPRESSION "cannot be tested")
endfunction()

# Under ASan, a huge allocation must be able to fail, and the driver needs its address space.
set(lenient ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0)
add_suite(cpu COMMAND upsweep_tests cpu SETTINGS ${lenient})
add_suite(cuda COMMAND upsweep_tests cuda SETTINGS ${lenient})
if(NOT UPSWEEP_SANITIZE)
  foreach(path baseline avx2)
    add_suite(cpu_${path} COMMAND upsweep_tests cpu SETTINGS UPSWEEP_CPU_PATH=${path})
  endforeach()
  foreach(path sm_75 sm_80)
    add_suite(cuda_${path} COMMAND upsweep_tests cuda SETTINGS UPSWEEP_GPU_PATH=${path})
  endforeach()
  foreach(device cpu cuda)
    add_suite(large_${device} COMMAND upsweep_tests --large ${device})
    set_tests_properties(large_${device} PROPERTIES RUN_SERIAL ON)
  endforeach()
endif()

if(UPSWEEP_CUDA_INCLUDES)
  add_library(fake_driver SHARED fake/driver.c)
  add_library(fake_nvrtc MODULE fake/nvrtc.c)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  set_target_properties(fake_driver fake_nvrtc PROPERTIES LIBRARY_OUTPUT_DIRECTORY fake)
  foreach(fake fake_driver fake_nvrtc)
    target_include_directories(${fake} SYSTEM PRIVATE ${UPSWEEP_CUDA_INCLUDES})
    target_compile_options(${fake} PRIVATE -fno-sanitize=all)
  endforeach()
  target_include_directories(fake_driver PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set(on_fakes LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_driver> UPSWEEP_NVRTC=$<TARGET_FILE:fake_nvrtc>
      FAKE_NVRTC_VERSION=1204 FAKE_GPU_PROCESSORS=132 UPSWEEP_CACHE_DIR=/dev/null)
  foreach(version 12.4 12.5 13.0)
    add_custom_command(TARGET fake_nvrtc POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy
      $<TARGET_FILE:fake_nvrtc> $<TARGET_FILE_DIR:fake_nvrtc>/libnvrtc-builtins.so.${version})
  endforeach()

  file(GLOB host_suites CONFIGURE_DEPENDS fake/test_*.c)
  add_executable(upsweep_host_tests ${host_suites} fake/generations.c)
  add_dependencies(upsweep_host_tests fake_nvrtc)
  target_compile_definitions(upsweep_host_tests PRIVATE FAKE_NVRTC="$<TARGET_FILE:fake_nvrtc>")
  target_link_libraries(upsweep_host_tests PRIVATE test_support upsweep_static fake_driver)
  add_suite(fake_gpu COMMAND upsweep_host_tests cpu)
  set_tests_properties(fake_gpu PROPERTIES COST 100) # The longest, so it starts first.
endif()

add_subdirectory(cudpp)
add_subdirectory(stress)
