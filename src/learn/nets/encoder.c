// The two encoders, as lists of units.
#include "learn/nets/layers.h"

#include <stdio.h>

// Four buffers take turns to hold the maps when predicting, and their gradients when training: two for the
// trunk, and two for the inside of a residual block.
enum { TRUNK, OTHER_TRUNK, NARROWED, FILTERED, BUFFER_COUNT };

typedef struct map {
    int side, channels, buffer;
    float *values;
} map;

typedef struct builder {
    ost_net *net;
    float *buffers[BUFFER_COUNT];
    char prefix[32];
} builder;

static map add_unit(builder *build, const char *name, map in, ost_unit unit, int buffer) {
    ost_net *net = build->net;
    char layer[64];
    snprintf(layer, sizeof layer, "encoder.%s%s", build->prefix, name);
    const int kernel = unit.kernel, channels = unit.out_channels;
    const ost_shape each_channel = {{channels}};
    // A residual branch starts at zero (Goyal et al.), which lets a deep network learn from its first steps.
    const float scale = unit.residual ? 0 : 1;
    const int first =
        ost_net_declare(net, layer, "filter", (ost_shape){{channels, kernel, kernel, kernel, in.channels}},
                        ost_start_for((int)ost_map_size(kernel, in.channels)), true);
    ost_net_declare(net, layer, "scale", each_channel, (ost_range){scale, scale}, true);
    ost_net_declare(net, layer, "shift", each_channel, (ost_range){0, 0}, true);
    ost_net_declare(net, layer, "running_mean", each_channel, (ost_range){0, 0}, false);
    ost_net_declare(net, layer, "running_variance", each_channel, (ost_range){1, 1}, false);

    unit.side = in.side;
    unit.in_channels = in.channels;
    unit.input = in.values;
    const int side = ost_unit_output_side(&unit);
    unit.output = net->trains
                      ? ost_matrix_make(net, net->patch_capacity, (int)ost_map_size(side, channels)).at
                      : build->buffers[buffer];
    unit.output_gradient = build->buffers[buffer];
    unit.input_gradient = in.channels > 1 ? build->buffers[in.buffer] : NULL;
    OST_APPEND(&net->arena, net->units, net->unit_count, (ost_encoder_unit){unit, first});
    return (map){side, channels, buffer, unit.output};
}

static map add_cnn(builder *build, map at, int width) {
    for (int block = 0; block < 3; block++) {
        snprintf(build->prefix, sizeof build->prefix, "%d", block);
        at = add_unit(
            build, "", at,
            (ost_unit){.kernel = 3, .stride = 1, .out_channels = width << block, .has_relu = true, .pool = 2},
            block % 2);
    }
    return at;
}

// Backward, the skip runs before the narrowing unit, which then adds to the gradient that the skip has left.
static map add_bottleneck(builder *build, map in, int width, int stride) {
    const map narrowed = add_unit(build, "narrow", in,
                                  (ost_unit){.kernel = 1,
                                             .stride = 1,
                                             .out_channels = width,
                                             .has_relu = true,
                                             .adds_to_input_gradient = true},
                                  NARROWED);
    const map skip = in.channels == 4 * width
                         ? in
                         : add_unit(build, "skip", in,
                                    (ost_unit){.kernel = 1, .stride = stride, .out_channels = 4 * width},
                                    in.buffer == TRUNK ? OTHER_TRUNK : TRUNK);
    const map filtered = add_unit(
        build, "middle", narrowed,
        (ost_unit){.kernel = 3, .stride = stride, .out_channels = width, .has_relu = true}, FILTERED);
    return add_unit(
        build, "widen", filtered,
        (ost_unit){
            .kernel = 1, .stride = 1, .out_channels = 4 * width, .has_relu = true, .residual = skip.values},
        skip.buffer);
}

static map add_resnet50(builder *build, map at, int width) {
    static const int block_counts[] = {3, 4, 6, 3};
    at = add_unit(build, "stem", at,
                  (ost_unit){.kernel = 7, .stride = 2, .out_channels = width, .has_relu = true, .pool = 3},
                  TRUNK);
    for (int stage = 0; stage < OST_COUNT_OF(block_counts); stage++) {
        for (int block = 0; block < block_counts[stage]; block++) {
            snprintf(build->prefix, sizeof build->prefix, "stages.%d.%d.", stage, block);
            at = add_bottleneck(build, at, width << stage, stage > 0 && block == 0 ? 2 : 1);
        }
    }
    return at;
}

void ost_encoder_make(ost_net *net) {
    const int width = (int)net->design.width;
    builder build = {.net = net};
    for (int b = 0; b < BUFFER_COUNT; b++) { // no unit gives more than the CNN's first
        build.buffers[b] =
            ost_matrix_make(net, net->patch_capacity, (int)ost_map_size(OST_PATCH_SIDE / 2, width)).at;
    }
    const map patches = {OST_PATCH_SIDE, 1, TRUNK,
                         ost_matrix_make(net, net->patch_capacity, OST_PATCH_VOXELS).at};
    const map last =
        (net->design.encoder == OST_ENCODER_CNN ? add_cnn : add_resnet50)(&build, patches, width);
    const int size = (int)ost_map_size(last.side, last.channels);
    const ost_signal flat = {{last.values, size}, {build.buffers[last.buffer], size}};
    net->projection =
        ost_dense_make(net, "projection", (ost_dense){size, OST_IMAGE_FEATURES, flat, .out = net->features});
}

void ost_encoder_plan(ost_net *net) {
    for (int u = 0; u < net->unit_count; u++) {
        ost_unit *unit = &net->units[u].unit;
        const int first = net->units[u].first_tensor;
        unit->filter = ost_weights_at(&net->weights, first);
        unit->scale = ost_weights_at(&net->weights, first + 1);
        unit->shift = ost_weights_at(&net->weights, first + 2);
        unit->running_mean = ost_weights_at(&net->weights, first + 3);
        unit->running_variance = ost_weights_at(&net->weights, first + 4);
        if (net->trains) {
            unit->filter_gradient = ost_gradients_at(&net->weights, first);
            unit->scale_gradient = ost_gradients_at(&net->weights, first + 1);
            unit->shift_gradient = ost_gradients_at(&net->weights, first + 2);
        }
        net->backend->plan_unit(net->backend, unit, net->patch_capacity, net->trains);
    }
}
