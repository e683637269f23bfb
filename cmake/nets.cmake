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
