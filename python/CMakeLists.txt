if(UPSWEEP_CUDA AND NOT UPSWEEP_CUDA_INCLUDES)
  message(FATAL_ERROR "The wheel must serve GPUs too. Let pip install the build requirements, or "
                      "pass -C cmake.define.UPSWEEP_CUDA=OFF for a CPU-only one.")
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
python_add_library(_core MODULE ${sources})
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_link_libraries(_core PRIVATE -Wl,--whole-archive upsweep_static -Wl,--no-whole-archive)
# Another copy of Upsweep in the process must not take over this one's calls.
target_link_options(_core PRIVATE LINKER:-Bsymbolic)
# The extension in mpi/python calls this one's copy, which it finds by this name.
target_link_options(_core PRIVATE LINKER:-soname,libupsweep-python.so.${PROJECT_VERSION})
set_target_properties(_core PROPERTIES SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)
install(TARGETS _core DESTINATION upsweep COMPONENT python EXCLUDE_FROM_ALL)
