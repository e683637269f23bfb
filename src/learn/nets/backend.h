// What the layers ask of a processor. The CPU's back end and the GPU's are modules that fill this table.
//
// Maps are cubes with their channels last: [sample][z][y][x][channel]. Matrices are row-major.
#ifndef OST_LEARN_NETS_BACKEND_H
#define OST_LEARN_NETS_BACKEND_H

#include "learn/nets/pointwise.h"

#include <stdbool.h>
#include <stddef.h>

// PyTorch's, for batch normalisation.
#define OST_NORM_EPSILON 1e-5
#define OST_NORM_MOMENTUM 0.1

// Convolution without bias, batch normalisation, then any of: adding a residual, ReLU, and max pooling.
// Both encoders are made of these alone, so a back end is free to fuse one's parts.
typedef struct ost_unit {
    int side, in_channels;            // of the input; the channels are 1 or a multiple of 8
    int kernel, stride, out_channels; // the input is padded by kernel / 2
    bool has_relu;
    int pool; // its window, or 0; it strides by 2, is padded by (pool - 1) / 2, and comes with ReLU alone

    float *filter; // [out_channels][kernel][kernel][kernel][in_channels]
    float *scale, *shift, *running_mean, *running_variance; // [out_channels]
    float *input, *residual, *output;

    // While training. The backward pass leaves the residual's gradient in `output_gradient`.
    float *filter_gradient, *scale_gradient, *shift_gradient;
    float *output_gradient, *input_gradient; // the last may be NULL
    bool adds_to_input_gradient;

    void *plan; // the back end's own
} ost_unit;

static inline int ost_unit_convolved_side(const ost_unit *unit) {
    return (unit->side - 1) / unit->stride + 1;
}

static inline int ost_unit_output_side(const ost_unit *unit) {
    const int side = ost_unit_convolved_side(unit);
    return unit->pool ? (side + (unit->pool - 1) / 2 * 2 - unit->pool) / 2 + 1 : side;
}

static inline size_t ost_map_size(int side, int channels) {
    return (size_t)side * side * side * channels;
}

// c[m][n] = a[m][k] b[k][n], where a flipped factor is stored as its transpose.
typedef struct ost_product {
    int m, n, k;
    ost_matrix a, b, c;
    bool flips_a, flips_b, adds;
} ost_product;

// Calls may return before their work is done. After a failure they do nothing, and `wait` reports it.
typedef struct ost_backend ost_backend;
struct ost_backend {
    // Zeroed, and freed on closing; NULL on failure. After `wait`, the host may touch what `is_shared`.
    float *(*allocate)(ost_backend *backend, size_t count, bool is_shared);

    // Between the host and the back end, either way. The host's side is free for use on return.
    void (*copy)(ost_backend *backend, float *to, const float *from, size_t count);

    void (*multiply)(ost_backend *backend, const ost_product *product);
    void (*apply)(ost_backend *backend, const ost_pointwise *work);

    // For batches of up to `capacity` samples; one that trains has exactly so many. All are planned before
    // any runs.
    void (*plan_unit)(ost_backend *backend, ost_unit *unit, int capacity, bool trains);

    // Takes note of a changed filter. It comes before the next forward pass.
    void (*load_unit)(ost_backend *backend, const ost_unit *unit);

    // Training normalises by the batch's own statistics, and moves the running ones toward them.
    void (*forward)(ost_backend *backend, const ost_unit *unit, int count, bool is_training);

    // After a training pass forward. It sets the unit's gradients.
    void (*backward)(ost_backend *backend, const ost_unit *unit, int count);

    // NULL, or what went wrong first.
    const char *(*wait)(ost_backend *backend);

    void (*close)(ost_backend *backend);
};

// What each module exports. NULL without memory; other failures come from `wait`.
typedef ost_backend *ost_backend_opener(int threads);

#endif
