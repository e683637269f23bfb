// The parts that the networks are built from. A failure to allocate is kept by the arena or the back end, and
// checked once the network is whole.
#ifndef OST_LEARN_NETS_LAYERS_H
#define OST_LEARN_NETS_LAYERS_H

#include "learn/nets/backend.h"
#include "learn/nets/network.h"

// A point's features: its patch's, its position's, and for the diffusion head its noisy label's and time
// step's.
enum {
    OST_IMAGE_FEATURES = 128,
    OST_CONDITION_FEATURES = OST_IMAGE_FEATURES + 32,
    OST_FEATURES = OST_CONDITION_FEATURES + 128
};

// What passes from one layer to the next: a row for each sample.
typedef struct ost_signal {
    ost_matrix value, gradient; // the gradient is NULL where none is needed
} ost_signal;

// out = in weightᵀ + bias
typedef struct ost_dense {
    int inputs, outputs;
    ost_signal in, out;
    bool has_relu, lacks_bias;
    bool adds, adds_back; // to the output, and to the input's gradient
    int weight, bias;     // tensors
} ost_dense;

typedef struct ost_encoder_unit {
    ost_unit unit;
    int first_tensor; // the filter; then the scale, shift, running mean and running variance
} ost_encoder_unit;

// What a head does between the features and its dense layers.
typedef struct ost_head {
    int span; // points in a window
    void (*make)(ost_net *net);
    void (*initialise)(ost_net *net);
    void (*forward)(ost_net *net, int rows);
    void (*backward)(ost_net *net, int rows);

    // Before a training step: turns the labels into what the outputs should be.
    void (*set_targets)(ost_net *net, int rows, ost_random *random, float *targets);

    // In place of a pass forward; `points` is [rows].
    void (*predict)(ost_net *net, int rows, const int *points);
} ost_head;

extern const ost_head ost_mlp_head, ost_bilstm_head, ost_diffusion_head;

typedef struct ost_range {
    float low, high;
} ost_range;

struct ost_net {
    ost_arena arena;
    ost_run *run;
    ost_backend *backend;
    ost_net_design design;
    bool trains;
    int patch_capacity, row_capacity; // of the encoder and of the head

    ost_weights weights;
    int start_count;
    ost_range *starts; // [start_count]: each tensor's first values are uniform in its range
    float *moments;

    int unit_count;
    ost_encoder_unit *units; // [unit_count], in the order that they run
    ost_dense projection, position;
    ost_signal features;

    const ost_head *head;
    void *head_state;
    int layer_count;
    ost_dense layers[3]; // the last gives one output

    float *staging; // on the host: [patch_capacity][OST_PATCH_VOXELS + 3]
};

// Declares "<layer>.<role>". Returns its index.
int ost_net_declare(ost_net *net, const char *layer, const char *role, ost_shape shape, ost_range start,
                    bool is_trained);

// PyTorch's start for a layer with so many inputs.
static inline ost_range ost_start_for(int inputs) {
    return (ost_range){-1 / sqrtf((float)inputs), 1 / sqrtf((float)inputs)};
}

ost_matrix ost_matrix_make(ost_net *net, int rows, int columns);
ost_signal ost_signal_make(ost_net *net, int columns);

static inline ost_matrix ost_matrix_from(ost_matrix whole, int row, int column) {
    return (ost_matrix){whole.at ? whole.at + (ptrdiff_t)row * whole.pitch + column : NULL, whole.pitch};
}

static inline ost_signal ost_signal_from(ost_signal whole, int column) {
    return (ost_signal){ost_matrix_from(whole.value, 0, column), ost_matrix_from(whole.gradient, 0, column)};
}

// A tensor or its gradient, with a row for each index of its first axis; a vector is one row.
ost_matrix ost_net_weight(const ost_net *net, int tensor);
ost_matrix ost_net_weight_gradient(const ost_net *net, int tensor);

#define OST_MULTIPLY(net, ...) (net)->backend->multiply((net)->backend, &(ost_product){__VA_ARGS__})
#define OST_APPLY(net, name, row_count, column_count, ...)                                                   \
    (net)->backend->apply((net)->backend,                                                                    \
                          &(ost_pointwise){OST_DO_##name, row_count, column_count, __VA_ARGS__})

// Declares the layer's tensors, and makes its output unless it has one.
ost_dense ost_dense_make(ost_net *net, const char *name, ost_dense layer);
void ost_dense_forward(ost_net *net, const ost_dense *layer, int rows);
void ost_dense_backward(ost_net *net, const ost_dense *layer, int rows);

// Makes the head's dense layers: one with ReLU for each of the widths, which end at a 0, and the output.
void ost_layers_make(ost_net *net, ost_signal in, int inputs, const int *widths);

// Makes the units and the projection into the features; and later, once the weights are placed, plans them.
void ost_encoder_make(ost_net *net);
void ost_encoder_plan(ost_net *net);

#endif
