// The CUDA back end is a module of its own, so that no other run pays for loading it.
#include "base/module.h"
#include "flow/three_d/device.h"

ost_status ost3_cuda_open(int threads, ost3_device **device, ost_error *error) {
    static const ost_module module = {"libostium_cuda.so", "ost3_cuda_module_open", "--device cuda",
                                      "build Ostium where nvcc is installed, or use --device cpu"};
    void *open;
    OST_TRY(ost_module_load(&module, &open, error));
    return ((ost3_device_opener *)open)(threads, device, error);
}
