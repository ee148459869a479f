# The CUDA back end needs three sets of headers and no libraries. NVIDIA's wheels keep them in
# separate directories, so each is looked for by itself. Sets UPSWEEP_CUDA_INCLUDES if they exist.

set(UPSWEEP_CUDA_INCLUDES "")
if(NOT UPSWEEP_CUDA)
  return()
endif()

find_program(UPSWEEP_NVCC nvcc)
cmake_path(GET UPSWEEP_NVCC PARENT_PATH nvcc_directory)
# `make test` installs the wheels, so that a machine without a toolkit still tests the GPU code.
file(GLOB wheels ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages)
set(search
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    PATHS "${nvcc_directory}/.." /usr/local/cuda /opt/cuda ENV CONDA_PREFIX ${wheels}
    PATH_SUFFIXES include nvidia/cu13/include targets/x86_64-linux/include
                  targets/sbsa-linux/include)
find_path(UPSWEEP_CUDA_INCLUDE cudaTypedefs.h ${search})
find_path(UPSWEEP_NVRTC_INCLUDE nvrtc.h ${search})
find_path(UPSWEEP_NVTX_INCLUDE nvtx3/nvToolsExt.h ${search})

set(cuda_version 0)
if(UPSWEEP_CUDA_INCLUDE)
  file(STRINGS "${UPSWEEP_CUDA_INCLUDE}/cuda.h" cuda_version REGEX "define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()

if(cuda_version LESS 12000 OR NOT UPSWEEP_NVRTC_INCLUDE)
  message(NOTICE "Upsweep: the CUDA 12 or 13 headers (cuda.h, nvrtc.h) were not found, so this "
                 "library is CPU-only. Set CUDA_HOME to the toolkit to get the GPU back end.")
  return()
endif()
set(UPSWEEP_CUDA_INCLUDES ${UPSWEEP_CUDA_INCLUDE} ${UPSWEEP_NVRTC_INCLUDE})
if(UPSWEEP_NVTX_INCLUDE)
  list(APPEND UPSWEEP_CUDA_INCLUDES ${UPSWEEP_NVTX_INCLUDE})
endif()
