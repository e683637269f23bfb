#include "learn/physics/network.h"

#include <string.h>

// The dynamic pressures lost in each diameter of length, at a gain of 1. Poiseuille flow loses about 0.08.
static const double mixing_unit = 0.004;

enum { TAPS = 3, BLOCK = 64 }; // a block of points stays in the first-level cache

typedef float lanes __attribute__((vector_size(16), aligned(4)));
enum { LANES = OST_WIDTH * sizeof(float) / sizeof(lanes) };

ost_status ost_physics_net_make(ost_arena *arena, ost_physics_net *net, ost_error *error) {
    *net = (ost_physics_net){0};
    ost_weights *weights = &net->weights;
    for (int l = 0; l <= OST_LAYERS; l++) {
        const bool is_last = l == OST_LAYERS;
        const ost_shape shape = {{is_last ? OST_GAINS : l ? TAPS * OST_WIDTH : OST_FEATURES, OST_WIDTH}};
        net->matrix[l] =
            ost_weights_declare(arena, weights, ost_arena_format(arena, "layers.%d.weight", l), shape, true);
        net->bias[l] = ost_weights_declare(arena, weights, ost_arena_format(arena, "layers.%d.bias", l),
                                           (ost_shape){{is_last ? OST_GAINS : OST_WIDTH}}, true);
    }
    net->features = ost_weights_declare(arena, weights, "features",
                                        (ost_shape){{OST_FEATURE_STATISTICS, OST_FEATURES}}, false);
    net->calibration =
        ost_weights_declare(arena, weights, "calibration", (ost_shape){{OST_CALIBRATIONS}}, false);
    float *values = OST_NEW(arena, float, weights->count);
    OST_CHECK_MEMORY(arena, error);
    ost_weights_place(weights, values);
    return OST_OK;
}

ost_status ost_physics_pass_make(ost_arena *arena, int point_count, ost_physics_pass *pass,
                                 ost_error *error) {
    for (int l = 0; l < OST_LAYERS; l++) {
        pass->state[l] = OST_NEW(arena, ost_channels, point_count);
        pass->slope[l] = OST_NEW(arena, ost_channels, point_count);
    }
    pass->state[OST_LAYERS] = OST_NEW(arena, ost_channels, point_count);
    pass->raw = ost_arena_new(arena, (size_t)point_count, sizeof *pass->raw);
    pass->upper = OST_NEW(arena, ost_channels, point_count);
    pass->lower = OST_NEW(arena, ost_channels, point_count);
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

// sum += factors[k stride] rows[k], for k below `count`. Every product in the network is this one.
static void add_rows(float *sum, const float *factors, int stride, const float *rows, int count) {
    lanes total[LANES];
    memcpy(total, sum, sizeof total);
    for (int k = 0; k < count; k++) {
        const lanes *row = (const lanes *)(rows + k * OST_WIDTH);
        const float factor = factors[k * stride];
#pragma GCC unroll 8
        for (int v = 0; v < LANES; v++) {
            total[v] += factor * row[v];
        }
    }
    memcpy(sum, total, sizeof total);
}

static int tap_count(int layer) {
    return layer ? TAPS : 1;
}

// The point that a tap reads: itself, then its neighbours.
static int tapped(const ost_tree_view *view, int layer, int tap, int point) {
    return tap ? view->neighbours[layer - 1][tap - 1][point] : point;
}

// Rises like SiLU, from a square root alone.
static void activate(float *restrict value, float *restrict slope) {
    for (int c = 0; c < OST_WIDTH; c++) {
        float x = value[c], inverse = 1 / sqrtf(1 + x * x), gate = 0.5F + 0.5F * x * inverse;
        value[c] = x * gate;
        slope[c] = gate + 0.5F * x * inverse * inverse * inverse;
    }
}

// Like exp near 0, but it only grows linearly.
static double gain(double raw) {
    return raw + sqrt(1 + raw * raw);
}

static void standardise(const ost_physics_net *net, const float *features, float *input) {
    const float *mean = ost_feature_statistic(net, OST_FEATURE_MEAN),
                *scale = ost_feature_statistic(net, OST_FEATURE_SCALE);
    const float *low = ost_feature_statistic(net, OST_FEATURE_LOWEST),
                *high = ost_feature_statistic(net, OST_FEATURE_HIGHEST);
    for (int f = 0; f < OST_FEATURES; f++) {
        input[f] = ((float)ost_clamp(features[f], low[f], high[f]) - mean[f]) * scale[f];
    }
}

void ost_physics_forward(const ost_physics_net *net, const ost_tree_view *view, ost_physics_pass *pass,
                         ost_edge_correction *corrections) {
    const int count = view->tree->point_count;
    for (int p = 0; p < count; p++) {
        standardise(net, view->features[p], pass->state[0][p]);
    }
    for (int l = 0; l < OST_LAYERS; l++) {
        const float *matrix = ost_weights_at(&net->weights, net->matrix[l]);
        for (int p = 0; p < count; p++) {
            float *out = pass->state[l + 1][p];
            memcpy(out, ost_weights_at(&net->weights, net->bias[l]), sizeof(ost_channels));
            for (int tap = 0; tap < tap_count(l); tap++) {
                add_rows(out, pass->state[l][tapped(view, l, tap, p)], 1,
                         matrix + tap * OST_WIDTH * OST_WIDTH, OST_WIDTH);
            }
            activate(out, pass->slope[l][p]);
            for (int c = 0; c < OST_WIDTH && l > 0; c++) {
                out[c] += pass->state[l][p][c];
            }
        }
    }
    const float *matrix = ost_weights_at(&net->weights, net->matrix[OST_LAYERS]);
    for (int p = 0; p < count; p++) {
        float *raw = pass->raw[p];
        memcpy(raw, ost_weights_at(&net->weights, net->bias[OST_LAYERS]), sizeof *pass->raw);
        for (int c = 0; c < OST_WIDTH; c++) {
            for (int g = 0; g < OST_GAINS; g++) {
                raw[g] += matrix[g * OST_WIDTH + c] * pass->state[OST_LAYERS][p][c];
            }
        }
        corrections[p] = (ost_edge_correction){
            gain(raw[OST_GAIN_LOSS]), gain(raw[OST_GAIN_MIXING]) * mixing_unit * ost_edge_span(view->tree, p),
            gain(raw[OST_GAIN_DYNAMIC])};
    }
}

static float *gradient_of(const ost_physics_net *net, int tensor, float *gradients) {
    return gradients + net->weights.tensors[tensor].offset;
}

// Sets pass->upper to the gradient of the last layer's output.
static void back_through_gains(const ost_physics_net *net, const ost_tree_view *view, ost_physics_pass *pass,
                               const ost_edge_correction *slopes, float *gradients) {
    float *matrix = gradient_of(net, net->matrix[OST_LAYERS], gradients),
          *bias = gradient_of(net, net->bias[OST_LAYERS], gradients);
    for (int p = 0; p < view->tree->point_count; p++) {
        float by[OST_GAINS] = {(float)slopes[p].loss,
                               (float)(slopes[p].mixing * mixing_unit * ost_edge_span(view->tree, p)),
                               (float)slopes[p].dynamic};
        for (int g = 0; g < OST_GAINS; g++) {
            float raw = pass->raw[p][g];
            by[g] *= 1 + raw / sqrtf(1 + raw * raw);
            bias[g] += by[g];
            add_rows(matrix + g * OST_WIDTH, &by[g], 0, pass->state[OST_LAYERS][p], 1);
        }
        memset(pass->upper[p], 0, sizeof(ost_channels));
        add_rows(pass->upper[p], by, 1, ost_weights_at(&net->weights, net->matrix[OST_LAYERS]), OST_GAINS);
    }
}

// For one tap, whose weights are `matrix`. pass->lower holds the gradient before the layer's activation.
static void back_through_tap(const ost_tree_view *view, ost_physics_pass *pass, int layer, int tap,
                             const float *matrix, float *gradient) {
    ost_channels transposed[OST_WIDTH], inputs[BLOCK];
    for (int n = 0; n < OST_WIDTH * OST_WIDTH; n++) {
        transposed[n % OST_WIDTH][n / OST_WIDTH] = matrix[n];
    }
    for (int first = 0; first < view->tree->point_count; first += BLOCK) {
        const int count = ost_min_int(BLOCK, view->tree->point_count - first);
        for (int p = 0; p < count; p++) {
            const int source = tapped(view, layer, tap, first + p);
            memcpy(inputs[p], pass->state[layer][source], sizeof(ost_channels));
            if (layer > 0) {
                add_rows(pass->upper[source], pass->lower[first + p], 1, (const float *)transposed,
                         OST_WIDTH);
            }
        }
        for (int c = 0; c < OST_WIDTH; c++) {
            add_rows(gradient + c * OST_WIDTH, (const float *)inputs + c, OST_WIDTH,
                     (const float *)(pass->lower + first), count);
        }
    }
}

void ost_physics_backward(const ost_physics_net *net, const ost_tree_view *view, ost_physics_pass *pass,
                          const ost_edge_correction *slopes, float *gradients) {
    back_through_gains(net, view, pass, slopes, gradients);
    for (int l = OST_LAYERS - 1; l >= 0; l--) {
        float *bias = gradient_of(net, net->bias[l], gradients);
        for (int p = 0; p < view->tree->point_count; p++) {
            for (int c = 0; c < OST_WIDTH; c++) {
                pass->lower[p][c] = pass->upper[p][c] * pass->slope[l][p][c];
                bias[c] += pass->lower[p][c];
            }
        }
        for (int tap = 0; tap < tap_count(l); tap++) {
            const int start = tap * OST_WIDTH * OST_WIDTH;
            back_through_tap(view, pass, l, tap, ost_weights_at(&net->weights, net->matrix[l]) + start,
                             gradient_of(net, net->matrix[l], gradients) + start);
        }
    }
}
