#include "base/module.h"
#include "learn/nets/layers.h"

#include <stdlib.h>
#include <string.h>

enum { PREDICTED_PATCHES = 100, PREDICTED_ROWS = 1000, WINDOW_STRIDE = 4 };

static ost_status open_backend(ost_net *net) {
    static const ost_module modules[] = {
        [OST_DEVICE_CPU] = {"libostium_nets.so", "ost_nets_open", "a network that reads CT",
                            "build Ostium where oneDNN (libdnnl-dev) is installed"},
        [OST_DEVICE_CUDA] = {"libostium_nets_cuda.so", "ost_nets_open", "--device cuda",
                             "build Ostium where nvcc, cuBLAS and cuDNN are installed, or use --device cpu"},
    };
    void *open;
    OST_TRY(ost_module_load(&modules[net->run->options.device], &open, net->run->error));
    net->backend = ((ost_backend_opener *)open)(ost_run_threads(net->run));
    return net->backend ? OST_OK : ost_out_of_memory(net->run->error);
}

static ost_status wait_for(ost_net *net) {
    OST_CHECK_MEMORY(&net->arena, net->run->error);
    const char *failure = net->backend->wait(net->backend);
    if (failure && strstr(failure, "out of memory")) {
        return ost_fail(net->run->error, OST_OUT_OF_MEMORY, "the network does not fit in memory%s",
                        net->trains ? "; lower --batch" : "");
    }
    return failure ? ost_fail(net->run->error, OST_UNAVAILABLE, "the network cannot run: %s%s", failure,
                              net->run->options.device == OST_DEVICE_CUDA ? "; use --device cpu" : "")
                   : OST_OK;
}

ost_status ost_net_open(ost_run *run, const ost_net_design *design, int batch, ost_net **opened) {
    static const ost_head *const heads[OST_HEAD_COUNT] = {&ost_mlp_head, &ost_bilstm_head,
                                                          &ost_diffusion_head};
    ost_net *net = *opened = malloc(sizeof *net);
    if (!net) {
        return ost_out_of_memory(run->error);
    }
    *net = (ost_net){.run = run,
                     .design = *design,
                     .trains = batch > 0,
                     .patch_capacity = batch ? batch : PREDICTED_PATCHES,
                     .row_capacity = ost_max_int(batch, PREDICTED_ROWS),
                     .head = heads[design->head]};
    OST_TRY(open_backend(net));
    net->staging = OST_NEW(&net->arena, float, (size_t)net->patch_capacity *(OST_PATCH_VOXELS + 3));
    net->features = ost_signal_make(net, OST_FEATURES);
    ost_encoder_make(net);
    net->position = ost_dense_make(net, "position",
                                   (ost_dense){3,
                                               OST_CONDITION_FEATURES - OST_IMAGE_FEATURES,
                                               {.value = ost_matrix_make(net, net->patch_capacity, 3)},
                                               ost_signal_from(net->features, OST_IMAGE_FEATURES),
                                               .has_relu = design->head != OST_HEAD_ICD});
    net->head->make(net);
    ost_backend *backend = net->backend;
    float *values = backend->allocate(backend, net->weights.count, true);
    if (net->trains) {
        net->weights.gradients = backend->allocate(backend, net->weights.trained_count, true);
        net->moments = backend->allocate(backend, 2 * net->weights.trained_count, true);
    }
    OST_TRY(wait_for(net));
    ost_weights_place(&net->weights, values);
    ost_encoder_plan(net);
    return wait_for(net);
}

void ost_net_close(ost_net *net) {
    if (net && net->backend) {
        net->backend->close(net->backend);
    }
    if (net) {
        ost_arena_release(&net->arena);
        free(net);
    }
}

ost_status ost_net_load(ost_run *run, const ost_tensor_file *model, int batch, ost_net **net) {
    ost_net_design design;
    *net = NULL;
    OST_TRY(ost_net_design_read(model, &design, run->error));
    OST_TRY(ost_net_open(run, &design, batch, net));
    return ost_weights_load(&(*net)->weights, model, run->error);
}

void ost_net_initialise(ost_net *net, uint64_t seed) {
    ost_random random = {seed};
    for (int t = 0; t < net->weights.tensor_count; t++) {
        float *values = ost_weights_at(&net->weights, t);
        for (size_t i = 0, count = ost_tensor_count(&net->weights.tensors[t].tensor); i < count; i++) {
            values[i] = (float)ost_random_uniform(&random, net->starts[t].low, net->starts[t].high);
        }
    }
    if (net->head->initialise) {
        net->head->initialise(net);
    }
}

ost_weights *ost_net_weights(ost_net *net) {
    return &net->weights;
}

float *ost_net_moments(ost_net *net) {
    return net->moments;
}

ost_status ost_net_update(ost_net *net, ost_adamw adamw) {
    const int columns = 16,
              rows = (int)(net->weights.trained_count / columns); // each tensor is padded to whole rows
    OST_APPLY(net, adamw_step, rows, columns,
              .m = {{net->weights.gradients, columns},
                    {net->weights.values, columns},
                    {net->moments, columns},
                    {net->moments + net->weights.trained_count, columns}},
              .factor = {adamw.kept, adamw.step, adamw.correction});
    return wait_for(net);
}

int ost_net_window(const ost_net *net, const ost_tree *tree, int point, int points[OST_WINDOW]) {
    const int span = net->head->span, middle = span / 2;
    points[middle] = point;
    for (int t = middle - 1; t >= 0; t--) {
        int above = points[t + 1];
        for (int hop = 0; hop < WINDOW_STRIDE && above >= 0; hop++) {
            above = tree->points[above].parent;
        }
        points[t] = above >= 0 ? above : points[t + 1];
    }
    for (int t = middle + 1, last = tree->vessels[tree->points[point].vessel].last; t < span; t++) {
        points[t] = points[t - 1] + (points[t - 1] + WINDOW_STRIDE <= last ? WINDOW_STRIDE : 0);
    }
    return span;
}

static void stage_sample(const ost_net_design *design, const ost_net_sample *sample, float *voxels,
                         float *position) {
    const ost_net_case *from = &sample->from;
    int16_t cut[OST_PATCH_VOXELS];
    const int16_t *patch = from->patches ? from->patches + (size_t)sample->point * OST_PATCH_VOXELS : cut;
    if (!from->patches) {
        ost_patch_cut(from->image, from->tree->points[sample->point].position, cut);
    }
    const float middle = (float)(design->hu_low + design->hu_high) / 2,
                gain = (float)(2 / (design->hu_high - design->hu_low));
    for (int v = 0; v < OST_PATCH_VOXELS; v++) {
        const float value = ost_at_least(((float)patch[v] - middle) * gain, -1);
        voxels[v] = value < 1 ? value : 1;
    }
    const ost_vec3 offset = ost_patch_offset(from->tree, sample->point);
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = (float)(offset.axis[axis] / design->position_scale_mm);
    }
}

// Fills the features of the samples' patches and positions.
static void encode(ost_net *net, const ost_net_sample *samples, int count, bool is_training,
                   bool has_new_weights) {
    ost_backend *backend = net->backend;
    float *positions = net->staging + (size_t)count * OST_PATCH_VOXELS;
#pragma omp parallel for num_threads(ost_run_threads(net->run))
    for (int s = 0; s < count; s++) {
        stage_sample(&net->design, &samples[s], net->staging + (size_t)s * OST_PATCH_VOXELS,
                     positions + 3 * s);
    }
    backend->copy(backend, net->units[0].unit.input, net->staging, (size_t)count * OST_PATCH_VOXELS);
    backend->copy(backend, net->position.in.value.at, positions, 3 * (size_t)count);
    for (int u = 0; u < net->unit_count; u++) {
        if (has_new_weights) {
            backend->load_unit(backend, &net->units[u].unit);
        }
        backend->forward(backend, &net->units[u].unit, count, is_training);
    }
    ost_dense_forward(net, &net->projection, count);
    ost_dense_forward(net, &net->position, count);
}

static void run_head(ost_net *net, int rows) {
    if (net->head->forward) {
        net->head->forward(net, rows);
    }
    for (int l = 0; l < net->layer_count; l++) {
        ost_dense_forward(net, &net->layers[l], rows);
    }
}

static void run_backward(ost_net *net, int count) {
    for (int l = net->layer_count - 1; l >= 0; l--) {
        ost_dense_backward(net, &net->layers[l], count);
    }
    if (net->head->backward) {
        net->head->backward(net, count);
    }
    ost_dense_backward(net, &net->position, count);
    ost_dense_backward(net, &net->projection, count);
    for (int u = net->unit_count - 1; u >= 0; u--) {
        net->backend->backward(net->backend, &net->units[u].unit, count);
    }
}

ost_status ost_net_gradient(ost_net *net, const ost_net_sample *samples, int count, ost_random *random,
                            double huber_delta, double *loss, float *outputs) {
    OST_SCRATCH(scratch);
    float *targets = OST_NEW(scratch, float, count), *slopes = OST_NEW(scratch, float, count);
    outputs = outputs ? outputs : OST_NEW(scratch, float, count);
    OST_CHECK_MEMORY(scratch, net->run->error);
    int labelled = 0;
    for (int s = 0; s < count; s++) {
        targets[s] = (float)((samples[s].ratio - net->design.ratio_mean) / net->design.ratio_deviation);
        labelled += !isnan(targets[s]);
    }
    if (net->head->set_targets) {
        net->head->set_targets(net, count, random, targets);
    }
    encode(net, samples, count, true, true);
    run_head(net, count);
    const ost_signal *result = &net->layers[net->layer_count - 1].out;
    net->backend->copy(net->backend, outputs, result->value.at, count);
    *loss = 0;
    for (int s = 0; s < count; s++) {
        const float error = isnan(targets[s]) ? 0 : outputs[s] - targets[s];
        *loss += (double)ost_huber(error, (float)huber_delta) / labelled;
        slopes[s] = ost_huber_slope(error, (float)huber_delta) / (float)labelled;
    }
    net->backend->copy(net->backend, result->gradient.at, slopes, count);
    run_backward(net, count);
    return wait_for(net);
}

// Each patch that some window holds is encoded once. `row_of` is [point_count].
static ost_status encode_windows(ost_net *net, ost_arena *arena, ost_net_case from, const int *points,
                                 int count, int *row_of, float **features) {
    ost_net_sample *samples = OST_NEW(arena, ost_net_sample, from.tree->point_count);
    OST_CHECK_MEMORY(arena, net->run->error);
    memset(row_of, -1, from.tree->point_count * sizeof *row_of);
    int needed = 0, window[OST_WINDOW];
    for (int p = 0; p < count; p++) {
        for (int t = 0, span = ost_net_window(net, from.tree, points[p], window); t < span; t++) {
            if (row_of[window[t]] < 0) {
                row_of[window[t]] = needed;
                samples[needed++] = (ost_net_sample){from, window[t], NAN};
            }
        }
    }
    *features = OST_NEW(arena, float, (size_t)needed *OST_FEATURES);
    OST_CHECK_MEMORY(arena, net->run->error);
    for (int first = 0; first < needed; first += net->patch_capacity) {
        const int size = ost_min_int(net->patch_capacity, needed - first);
        OST_TRY(ost_run_progress(net->run, "Predicting", (double)first / needed));
        encode(net, samples + first, size, false, first == 0);
        net->backend->copy(net->backend, *features + (size_t)first * OST_FEATURES, net->features.value.at,
                           (size_t)size * OST_FEATURES);
    }
    return OST_OK;
}

ost_status ost_net_predict(ost_net *net, ost_net_case from, const bool *wanted, double *ratios) {
    OST_SCRATCH(scratch);
    const int span = net->head->span, most = net->row_capacity / span;
    int *points = OST_NEW(scratch, int, from.tree->point_count),
        *row_of = OST_NEW(scratch, int, from.tree->point_count);
    float *rows = OST_NEW(scratch, float, (size_t)net->row_capacity *OST_FEATURES), *features;
    OST_CHECK_MEMORY(scratch, net->run->error);
    int count = 0, window[OST_WINDOW];
    for (int p = 0; p < from.tree->point_count; p++) {
        points[count] = p;
        count += !wanted || wanted[p];
    }
    OST_TRY(encode_windows(net, scratch, from, points, count, row_of, &features));
    for (int first = 0; first < count; first += most) {
        const int size = ost_min_int(most, count - first);
        for (int w = 0; w < size; w++) {
            ost_net_window(net, from.tree, points[first + w], window);
            for (int t = 0; t < span; t++) {
                memcpy(rows + (size_t)(t * size + w) * OST_FEATURES,
                       features + (size_t)row_of[window[t]] * OST_FEATURES, OST_FEATURES * sizeof *rows);
            }
        }
        net->backend->copy(net->backend, net->features.value.at, rows, (size_t)size * span * OST_FEATURES);
        if (net->head->predict) {
            net->head->predict(net, size, points + first);
        } else {
            run_head(net, size * span);
        }
        net->backend->copy(net->backend, rows,
                           net->layers[net->layer_count - 1].out.value.at + span / 2 * size, size);
        for (int w = 0; w < size; w++) {
            ratios[points[first + w]] = net->design.ratio_mean + net->design.ratio_deviation * rows[w];
        }
    }
    return wait_for(net);
}
