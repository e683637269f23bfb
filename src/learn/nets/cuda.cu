// The GPU's back end: cuDNN for convolution and normalisation, cuBLAS for products, and kernels for the rest.
// It works in single precision without tensor cores, and takes only algorithms that repeat exactly.
//
// It compiles, but it has never run on a GPU.
#include "base/module.h"
#include "learn/nets/backend.h"

#include <algorithm>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cudnn.h>
#include <new>

namespace {

constexpr int block_size = 256, most_algorithms = 16;
constexpr float one = 1, zero = 0;

// What the kernels know of a unit.
struct shape {
    int side, output_side, channels, pool; // `side` is the convolution's result's
    bool has_relu;
};

// Every pass takes `capacity` samples. When fewer are predicted, the others are left over from before.
struct unit_plan {
    unit_plan *older;
    shape form;
    long raw_count, output_count; // floats
    cudnnTensorDescriptor_t input, result, flat_result, channels;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    cudnnConvolutionFwdAlgo_t forward;
    cudnnConvolutionBwdDataAlgo_t for_input;
    cudnnConvolutionBwdFilterAlgo_t for_filter;

    // While training
    float *raw, *mean, *inverse_deviation;
    int *winners; // for each pooled output, the cell that gave it; -1 where the ReLU cut it off
};

struct block {
    block *older;
    void *memory;
};

struct cuda_backend : ost_backend {
    const char *failure;
    cudaStream_t stream;
    cublasHandle_t blas;
    cudnnHandle_t dnn;
    block *blocks;
    unit_plan *plans;

    // Shared by the units, and allocated once all are planned.
    size_t workspace_bytes, spare_count;
    float *workspace, *spares[2];

    void fail(const char *reason) {
        failure = failure ? failure : reason;
    }
    void note(cudaError_t status) {
        fail(status == cudaSuccess ? nullptr : cudaGetErrorString(status));
    }
    void note(cublasStatus_t status) {
        fail(status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status));
    }
    void note(cudnnStatus_t status) {
        fail(status == CUDNN_STATUS_SUCCESS ? nullptr : cudnnGetErrorString(status));
    }
};

cuda_backend &self(ost_backend *backend) {
    return *static_cast<cuda_backend *>(backend);
}

// Makes the call unless an earlier one failed.
#define CALL(...) (gpu.failure ? void() : gpu.note(__VA_ARGS__))

template <typename... Arguments>
void launch(cuda_backend &gpu, void (*kernel)(long, Arguments...), long count, Arguments... arguments) {
    void *addresses[] = {&count, &arguments...};
    const dim3 blocks(static_cast<unsigned>((count + block_size - 1) / block_size));
    CALL(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks, dim3(block_size), addresses, 0,
                          gpu.stream));
}

__device__ long thread_index() {
    return static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
}

#define APPLY_TO_VALUE(name)                                                                                 \
    case OST_DO_##name:                                                                                      \
        ost_##name(&work, row, column);                                                                      \
        break;

__global__ void apply_kernel(long count, const __grid_constant__ ost_pointwise work) {
    const long i = thread_index();
    if (i < count) {
        const int row = static_cast<int>(i / work.columns), column = static_cast<int>(i % work.columns);
        switch (work.kind) { OST_POINTWISE_KINDS(APPLY_TO_VALUE) }
    }
}

// `residual` may be `output`.
__global__ void finish_kernel(long count, shape form, float *normalised, float *residual, float *output) {
    const long i = thread_index();
    if (i < count) {
        output[i] = ost_at_least(normalised[i] + (residual ? residual[i] : 0), form.has_relu ? 0 : -INFINITY);
    }
}

__global__ void relu_back_kernel(long count, float *output, float *gradient) {
    const long i = thread_index();
    if (i < count && output[i] <= 0) {
        gradient[i] = 0;
    }
}

struct place {
    long sample;
    int z, y, x, channel;
};

__device__ place place_of(long index, int side, int channels) {
    const long cell = index / channels;
    return {cell / (side * side * side), static_cast<int>(cell / (side * side) % side),
            static_cast<int>(cell / side % side), static_cast<int>(cell % side),
            static_cast<int>(index % channels)};
}

__device__ long index_of(place at, int side, int channels) {
    return (((at.sample * side + at.z) * side + at.y) * side + at.x) * channels + at.channel;
}

// ReLU and pooling at once, with a thread for each output.
__global__ void pool_kernel(long count, shape form, float *normalised, float *output, int *winners) {
    const long i = thread_index();
    if (i >= count) {
        return;
    }
    const place at = place_of(i, form.output_side, form.channels);
    const int before = (form.pool - 1) / 2, after = form.pool - before;
    float best = 0;
    int winner = -1;
    for (int z = max(2 * at.z - before, 0); z < min(2 * at.z + after, form.side); z++) {
        for (int y = max(2 * at.y - before, 0); y < min(2 * at.y + after, form.side); y++) {
            for (int x = max(2 * at.x - before, 0); x < min(2 * at.x + after, form.side); x++) {
                const float rival =
                    normalised[index_of({at.sample, z, y, x, at.channel}, form.side, form.channels)];
                if (rival > best || isnan(rival)) {
                    best = rival;
                    winner = (z * form.side + y) * form.side + x;
                }
            }
        }
    }
    output[i] = best;
    if (winners) {
        winners[i] = winner;
    }
}

// With a thread for each cell before pooling, which asks the windows that hold it whether it won them.
__global__ void pool_back_kernel(long count, shape form, int *winners, float *output_gradient,
                                 float *gradient) {
    const long i = thread_index();
    if (i >= count) {
        return;
    }
    const place at = place_of(i, form.side, form.channels);
    const int before = (form.pool - 1) / 2, last = form.output_side - 1;
    const int cell = (at.z * form.side + at.y) * form.side + at.x;
    float sum = 0;
    for (int z = at.z / 2; z <= min((at.z + before) / 2, last); z++) {
        for (int y = at.y / 2; y <= min((at.y + before) / 2, last); y++) {
            for (int x = at.x / 2; x <= min((at.x + before) / 2, last); x++) {
                const long window =
                    index_of({at.sample, z, y, x, at.channel}, form.output_side, form.channels);
                sum += winners[window] == cell ? output_gradient[window] : 0;
            }
        }
    }
    gradient[i] = sum;
}

float *allocate(ost_backend *backend, size_t count, bool is_shared) {
    cuda_backend &gpu = self(backend);
    block *made = new (std::nothrow) block{gpu.blocks, nullptr};
    if (!made) {
        gpu.fail("out of memory");
        return nullptr;
    }
    gpu.blocks = made;
    const size_t size = std::max<size_t>(count, 1) * sizeof(float);
    CALL(is_shared ? cudaMallocManaged(&made->memory, size) : cudaMalloc(&made->memory, size));
    CALL(cudaMemsetAsync(made->memory, 0, size, gpu.stream));
    return gpu.failure ? nullptr : static_cast<float *>(made->memory);
}

const char *wait_for_stream(ost_backend *backend) {
    cuda_backend &gpu = self(backend);
    CALL(cudaStreamSynchronize(gpu.stream));
    return gpu.failure;
}

void copy(ost_backend *backend, float *to, const float *from, size_t count) {
    cuda_backend &gpu = self(backend);
    CALL(cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDefault, gpu.stream));
    wait_for_stream(backend);
}

// cuBLAS reads a row-major matrix as its transpose, so it finds cᵀ = bᵀ aᵀ.
void multiply(ost_backend *backend, const ost_product *p) {
    cuda_backend &gpu = self(backend);
    CALL(cublasSgemm(gpu.blas, p->flips_b ? CUBLAS_OP_T : CUBLAS_OP_N, p->flips_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                     p->n, p->m, p->k, &one, p->b.at, p->b.pitch, p->a.at, p->a.pitch, p->adds ? &one : &zero,
                     p->c.at, p->c.pitch));
}

void apply(ost_backend *backend, const ost_pointwise *work) {
    launch(self(backend), apply_kernel, static_cast<long>(work->rows) * work->columns, *work);
}

// Lengths are in cuDNN's order: samples, channels, then space.
template <int rank> cudnnTensorDescriptor_t describe(cuda_backend &gpu, const int (&lengths)[rank]) {
    cudnnTensorDescriptor_t tensor = nullptr;
    int strides[rank] = {0, 1}, stride = lengths[1];
    for (int axis = rank - 1; axis > 1; stride *= lengths[axis--]) {
        strides[axis] = stride;
    }
    strides[0] = stride;
    CALL(cudnnCreateTensorDescriptor(&tensor));
    CALL(cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, rank, lengths, strides));
    return tensor;
}

// The first that cuDNN suggests, of those that repeat exactly and that it accepts for this convolution. The
// three passes differ only in their functions and in which descriptors are the factors and the result.
template <typename Report, typename Suggest, typename Measure, typename First, typename Second,
          typename Result>
auto choose(cuda_backend &gpu, Suggest suggest, Measure measure, First first, Second second,
            cudnnConvolutionDescriptor_t convolution, Result result) {
    Report reports[most_algorithms] = {};
    int count = 0;
    CALL(suggest(gpu.dnn, first, second, convolution, result, most_algorithms, &count, reports));
    CALL(cudnnSetConvolutionMathType(convolution, CUDNN_FMA_MATH));
    for (int r = 0; r < count && !gpu.failure; r++) {
        size_t size = 0;
        if (reports[r].status == CUDNN_STATUS_SUCCESS && reports[r].determinism == CUDNN_DETERMINISTIC &&
            measure(gpu.dnn, first, second, convolution, result, reports[r].algo, &size) ==
                CUDNN_STATUS_SUCCESS) {
            gpu.workspace_bytes = std::max(gpu.workspace_bytes, size);
            return reports[r].algo;
        }
    }
    gpu.fail("cuDNN has no repeatable algorithm for one of the convolutions");
    return reports[0].algo;
}

void plan_convolution(cuda_backend &gpu, const ost_unit *unit, unit_plan *plan, bool trains) {
    const int k = unit->kernel, s = unit->stride;
    const int lengths[] = {unit->out_channels, unit->in_channels, k, k, k};
    const int padding[] = {k / 2, k / 2, k / 2}, strides[] = {s, s, s}, dilation[] = {1, 1, 1};
    CALL(cudnnCreateFilterDescriptor(&plan->filter));
    CALL(cudnnSetFilterNdDescriptor(plan->filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 5, lengths));
    CALL(cudnnCreateConvolutionDescriptor(&plan->convolution));
    CALL(cudnnSetConvolutionNdDescriptor(plan->convolution, 3, padding, strides, dilation,
                                         CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    CALL(cudnnSetConvolutionMathType(plan->convolution, CUDNN_FMA_MATH));
    plan->forward = choose<cudnnConvolutionFwdAlgoPerf_t>(
        gpu, cudnnGetConvolutionForwardAlgorithm_v7, cudnnGetConvolutionForwardWorkspaceSize, plan->input,
        plan->filter, plan->convolution, plan->result);
    if (trains) {
        plan->for_filter = choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
            gpu, cudnnGetConvolutionBackwardFilterAlgorithm_v7,
            cudnnGetConvolutionBackwardFilterWorkspaceSize, plan->input, plan->result, plan->convolution,
            plan->filter);
    }
    if (trains && unit->input_gradient) {
        plan->for_input = choose<cudnnConvolutionBwdDataAlgoPerf_t>(
            gpu, cudnnGetConvolutionBackwardDataAlgorithm_v7, cudnnGetConvolutionBackwardDataWorkspaceSize,
            plan->filter, plan->result, plan->convolution, plan->input);
    }
}

void plan_unit(ost_backend *backend, ost_unit *unit, int capacity, bool trains) {
    cuda_backend &gpu = self(backend);
    const int side = ost_unit_convolved_side(unit), channels = unit->out_channels;
    const shape form = {side, ost_unit_output_side(unit), channels, unit->pool, unit->has_relu};
    unit_plan *plan = new (std::nothrow) unit_plan{gpu.plans, form};
    if (!plan) {
        return gpu.fail("out of memory");
    }
    unit->plan = gpu.plans = plan;
    plan->raw_count = static_cast<long>(capacity * ost_map_size(side, channels));
    plan->output_count = static_cast<long>(capacity * ost_map_size(form.output_side, channels));
    plan->input = describe(gpu, {capacity, unit->in_channels, unit->side, unit->side, unit->side});
    plan->result = describe(gpu, {capacity, channels, side, side, side});
    plan->flat_result = describe(gpu, {capacity, channels, side * side, side});
    CALL(cudnnCreateTensorDescriptor(&plan->channels));
    CALL(cudnnDeriveBNTensorDescriptor(plan->channels, plan->flat_result, CUDNN_BATCHNORM_SPATIAL));
    plan_convolution(gpu, unit, plan, trains);
    gpu.spare_count = std::max(gpu.spare_count, static_cast<size_t>(plan->raw_count));
    if (trains) {
        plan->raw = allocate(backend, plan->raw_count, false);
        plan->mean = allocate(backend, channels, false);
        plan->inverse_deviation = allocate(backend, channels, false);
        plan->winners =
            unit->pool ? reinterpret_cast<int *>(allocate(backend, plan->output_count, false)) : nullptr;
    }
}

// cuDNN reads the filter where it lies.
void load_unit(ost_backend *backend, const ost_unit *) {
    cuda_backend &gpu = self(backend);
    if (!gpu.workspace) {
        gpu.workspace = allocate(backend, gpu.workspace_bytes / sizeof(float) + 1, false);
        for (float *&spare : gpu.spares) {
            spare = allocate(backend, gpu.spare_count, false);
        }
    }
}

void forward(ost_backend *backend, const ost_unit *unit, int, bool is_training) {
    cuda_backend &gpu = self(backend);
    const unit_plan &plan = *static_cast<unit_plan *>(unit->plan);
    float *raw = is_training ? plan.raw : gpu.spares[0], *normalised = gpu.spares[1];
    CALL(cudnnConvolutionForward(gpu.dnn, &one, plan.input, unit->input, plan.filter, unit->filter,
                                 plan.convolution, plan.forward, gpu.workspace, gpu.workspace_bytes, &zero,
                                 plan.result, raw));
    if (is_training) {
        CALL(cudnnBatchNormalizationForwardTraining(
            gpu.dnn, CUDNN_BATCHNORM_SPATIAL, &one, &zero, plan.flat_result, raw, plan.flat_result,
            normalised, plan.channels, unit->scale, unit->shift, OST_NORM_MOMENTUM, unit->running_mean,
            unit->running_variance, OST_NORM_EPSILON, plan.mean, plan.inverse_deviation));
    } else {
        CALL(cudnnBatchNormalizationForwardInference(
            gpu.dnn, CUDNN_BATCHNORM_SPATIAL, &one, &zero, plan.flat_result, raw, plan.flat_result,
            normalised, plan.channels, unit->scale, unit->shift, unit->running_mean, unit->running_variance,
            OST_NORM_EPSILON));
    }
    if (unit->pool) {
        launch(gpu, pool_kernel, plan.output_count, plan.form, normalised, unit->output, plan.winners);
    } else {
        launch(gpu, finish_kernel, plan.output_count, plan.form, normalised, unit->residual, unit->output);
    }
}

void backward(ost_backend *backend, const ost_unit *unit, int) {
    cuda_backend &gpu = self(backend);
    const unit_plan &plan = *static_cast<unit_plan *>(unit->plan);
    float *raw_gradient = gpu.spares[0], *gradient = unit->pool ? gpu.spares[1] : unit->output_gradient;
    if (unit->pool) {
        launch(gpu, pool_back_kernel, plan.raw_count, plan.form, plan.winners, unit->output_gradient,
               gradient);
    } else if (unit->has_relu) {
        launch(gpu, relu_back_kernel, plan.output_count, unit->output, gradient);
    }
    CALL(cudnnBatchNormalizationBackward(
        gpu.dnn, CUDNN_BATCHNORM_SPATIAL, &one, &zero, &one, &zero, plan.flat_result, plan.raw,
        plan.flat_result, gradient, plan.flat_result, raw_gradient, plan.channels, unit->scale,
        unit->scale_gradient, unit->shift_gradient, OST_NORM_EPSILON, plan.mean, plan.inverse_deviation));
    CALL(cudnnConvolutionBackwardFilter(gpu.dnn, &one, plan.input, unit->input, plan.result, raw_gradient,
                                        plan.convolution, plan.for_filter, gpu.workspace, gpu.workspace_bytes,
                                        &zero, plan.filter, unit->filter_gradient));
    if (unit->input_gradient) {
        CALL(cudnnConvolutionBackwardData(gpu.dnn, &one, plan.filter, unit->filter, plan.result, raw_gradient,
                                          plan.convolution, plan.for_input, gpu.workspace,
                                          gpu.workspace_bytes, unit->adds_to_input_gradient ? &one : &zero,
                                          plan.input, unit->input_gradient));
    }
}

template <typename Handle, typename Destroy> void release(Handle handle, Destroy destroy) {
    if (handle) {
        destroy(handle);
    }
}

void close_backend(ost_backend *backend) {
    cuda_backend *gpu = &self(backend);
    release(gpu->stream, cudaStreamSynchronize);
    while (unit_plan *plan = gpu->plans) {
        for (cudnnTensorDescriptor_t tensor :
             {plan->input, plan->result, plan->flat_result, plan->channels}) {
            release(tensor, cudnnDestroyTensorDescriptor);
        }
        release(plan->filter, cudnnDestroyFilterDescriptor);
        release(plan->convolution, cudnnDestroyConvolutionDescriptor);
        gpu->plans = plan->older;
        delete plan;
    }
    while (block *made = gpu->blocks) {
        release(made->memory, cudaFree);
        gpu->blocks = made->older;
        delete made;
    }
    release(gpu->dnn, cudnnDestroy);
    release(gpu->blas, cublasDestroy);
    release(gpu->stream, cudaStreamDestroy);
    delete gpu;
}

} // namespace

extern "C" OST_MODULE_EXPORT ost_backend *ost_nets_open(int) {
    cuda_backend *made =
        new (std::nothrow) cuda_backend{{allocate, copy, multiply, apply, plan_unit, load_unit, forward,
                                         backward, wait_for_stream, close_backend}};
    if (made) {
        cuda_backend &gpu = *made;
        CALL(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
        CALL(cublasCreate(&gpu.blas));
        CALL(cublasSetStream(gpu.blas, gpu.stream));
        CALL(cudnnCreate(&gpu.dnn));
        CALL(cudnnSetStream(gpu.dnn, gpu.stream));
    }
    return made;
}
