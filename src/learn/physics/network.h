// The physics network: convolutions along the vessels, from each point's features to its edge's correction.
//
//     h = act(W x + b)                                         x: the features, standardised
//     h += act(W [h upstream, h, h downstream] + b)            once for each reach
//     correction = gain(W h + b)                               always above 0
#ifndef OST_LEARN_PHYSICS_NETWORK_H
#define OST_LEARN_PHYSICS_NETWORK_H

#include "learn/physics/features.h"
#include "learn/training/weights.h"

enum { OST_WIDTH = OST_FEATURES, OST_LAYERS = 1 + OST_REACHES };
enum { OST_GAIN_LOSS, OST_GAIN_MIXING, OST_GAIN_DYNAMIC, OST_GAINS };

// The rows of the tensor `features`, and the items of `calibration`.
enum { OST_FEATURE_MEAN, OST_FEATURE_SCALE, OST_FEATURE_LOWEST, OST_FEATURE_HIGHEST, OST_FEATURE_STATISTICS };
enum { OST_ERROR_FLOOR, OST_ERROR_SHARE, OST_CALIBRATIONS };

typedef struct ost_physics_net {
    ost_weights weights;
    int matrix[OST_LAYERS + 1], bias[OST_LAYERS + 1]; // tensors; the last of each gives the gains
    int features, calibration;                        // likewise, and not trained
} ost_physics_net;

typedef float ost_channels[OST_WIDTH];

// What one pass over one tree keeps.
typedef struct ost_physics_pass {
    ost_channels *state[OST_LAYERS + 1]; // [point_count]: what goes into each layer, and what leaves the last
    ost_channels *slope[OST_LAYERS];     // [point_count]: of each activation
    float (*raw)[OST_GAINS];             // [point_count]: before the gain's function
    ost_channels *upper, *lower;         // [point_count]: gradients on their way back
} ost_physics_pass;

// With zeroed values.
ost_status ost_physics_net_make(ost_arena *arena, ost_physics_net *net, ost_error *error);

// For trees of up to `point_count` points.
ost_status ost_physics_pass_make(ost_arena *arena, int point_count, ost_physics_pass *pass, ost_error *error);

static inline float *ost_feature_statistic(const ost_physics_net *net, int row) {
    return ost_weights_at(&net->weights, net->features) + row * OST_FEATURES;
}

// Fills corrections[point_count].
void ost_physics_forward(const ost_physics_net *net, const ost_tree_view *view, ost_physics_pass *pass,
                         ost_edge_correction *corrections);

// After a forward pass, adds to gradients[trained_count], given the loss's slope by each correction.
void ost_physics_backward(const ost_physics_net *net, const ost_tree_view *view, ost_physics_pass *pass,
                          const ost_edge_correction *slopes, float *gradients);

#endif
