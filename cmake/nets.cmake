# The CT networks' back ends are optional modules: oneDNN for the CPU, and cuDNN with cuBLAS for the GPU.
find_library(DNNL_LIBRARY dnnl)
find_path(DNNL_INCLUDE_DIR dnnl.h)
if(DNNL_LIBRARY AND DNNL_INCLUDE_DIR)
  file(GLOB cpu_net_sources CONFIGURE_DEPENDS src/learn/nets/cpu/*_module.c)
  ostium_module(nets ${cpu_net_sources})
  target_include_directories(ostium_nets SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
  # Vectors pass only between functions that are inlined, so their calling convention does not matter.
  target_compile_options(ostium_nets PRIVATE -ffp-contract=fast -Wno-psabi)
  target_link_libraries(ostium_nets PRIVATE ${DNNL_LIBRARY} OpenMP::OpenMP_C m)
endif()

if(TARGET ostium_cuda)
  get_filename_component(cuda_tools ${OSTIUM_NVCC} DIRECTORY)
  find_library(CUBLAS_LIBRARY cublas HINTS ${cuda_tools}/../lib64)
  find_library(CUDNN_LIBRARY cudnn HINTS ${cuda_tools}/../lib64)
  if(CUBLAS_LIBRARY AND CUDNN_LIBRARY)
    get_filename_component(cuda_libraries ${CUBLAS_LIBRARY} DIRECTORY)
    set(cuda_nets ${PROJECT_BINARY_DIR}/libostium_nets_cuda.so)
    add_custom_command(
      OUTPUT ${cuda_nets}
      COMMAND ${OSTIUM_NVCC} ${cuda_module_options} ${PROJECT_SOURCE_DIR}/src/learn/nets/cuda.cu -o ${cuda_nets}
              ${CUBLAS_LIBRARY} ${CUDNN_LIBRARY} -Xlinker=-rpath,${cuda_libraries},--no-undefined
      DEPENDS src/learn/nets/cuda.cu src/learn/nets/backend.h src/learn/nets/pointwise.h src/learn/training/descent.h)
    add_custom_target(ostium_nets_cuda ALL DEPENDS ${cuda_nets})
    install(PROGRAMS ${cuda_nets} DESTINATION ${module_folder} COMPONENT modules)
  endif()
endif()
