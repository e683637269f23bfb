// Trains a model on one batch, then predicts that batch's points as a single vessel. Usage:
//     probe_nets cpu|cuda THREADS STEPS RATE DECAY DELTA MODEL BATCH RESULT
// BATCH holds patches, positions_mm and ratios. RESULT gets the first step's gradients, every step's outputs
// and loss, the last weights, and the predictions. Step n draws its chance from the seed n.
#include "learn/nets/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ost_status train(ost_run *run, ost_net *net, const ost_tensor_file *batch, char **numbers,
                        ost_tensor_file *result) {
    ost_arena *arena = run->arena;
    const ost_tensor *patches = ost_safetensors_find(batch, "patches");
    const ost_vec3 *positions = ost_safetensors_find(batch, "positions_mm")->data;
    const double *labels = ost_safetensors_find(batch, "ratios")->data;
    const int count = patches->shape[0], steps = (int)strtol(numbers[0], NULL, 10);
    const ost_tree tree = {.point_count = count,
                           .points = OST_NEW(arena, ost_point, count),
                           .vessels = &(ost_vessel){.last = count - 1},
                           .arteries = &(ost_artery){.last = count - 1}};
    const ost_net_case from = {.tree = &tree, .patches = patches->data};
    ost_net_sample *samples = OST_NEW(arena, ost_net_sample, count);
    float *outputs = OST_NEW(arena, float, steps *count);
    double *losses = OST_NEW(arena, double, steps), *ratios = OST_NEW(arena, double, count);
    OST_CHECK_MEMORY(arena, run->error);
    for (int p = 0; p < count; p++) {
        tree.points[p] = (ost_point){.position = positions[p], .parent = p - 1};
        samples[p] = (ost_net_sample){from, p, labels[p]};
    }
    const ost_weights *weights = ost_net_weights(net);
    *result = ost_weights_model(arena, weights, "");
    for (int step = 0; step < steps; step++) {
        OST_TRY(ost_net_gradient(net, samples, count, &(ost_random){step + 1}, strtod(numbers[3], NULL),
                                 &losses[step], outputs + step * count));
        for (int t = 0; step == 0 && t < weights->tensor_count; t++) {
            ost_tensor gradient = weights->tensors[t].tensor;
            if (weights->tensors[t].is_trained) {
                gradient.name = ost_arena_format(arena, "gradient.%s", gradient.name);
                gradient.data = ost_arena_copy(arena, ost_gradients_at(weights, t),
                                               ost_tensor_count(&gradient) * sizeof(float));
                OST_APPEND(arena, result->tensors, result->tensor_count, gradient);
            }
        }
        OST_TRY(
            ost_net_update(net, ost_adamw_at(strtod(numbers[1], NULL), strtod(numbers[2], NULL), step + 1)));
    }
    OST_APPEND(arena, result->tensors, result->tensor_count,
               (ost_tensor){"outputs", OST_TENSOR_F32, 2, {steps, count}, outputs});
    OST_APPEND(arena, result->tensors, result->tensor_count,
               (ost_tensor){"losses", OST_TENSOR_F64, 1, {steps}, losses});
    OST_APPEND(arena, result->tensors, result->tensor_count,
               (ost_tensor){"ratios", OST_TENSOR_F64, 1, {count}, ratios});
    OST_CHECK_MEMORY(arena, run->error);
    return ost_net_predict(net, from, NULL, ratios);
}

static ost_status probe(ost_run *run, char **arguments) {
    ost_tensor_file model, batch, result;
    ost_net *net;
    ost_options_init(&run->options);
    OST_TRY(ost_options_set(&run->options, "device", arguments[1], run->error));
    OST_TRY(ost_options_set(&run->options, "threads", arguments[2], run->error));
    OST_TRY(ost_model_read(run->arena, arguments[7], &model, run->error));
    OST_TRY(ost_safetensors_read(run->arena, arguments[8], &batch, run->error));
    const int size = strcmp(arguments[3], "0") == 0 ? 0 : ost_safetensors_find(&batch, "ratios")->shape[0];
    ost_status status = ost_net_load(run, &model, size, &net);
    status = status == OST_OK ? train(run, net, &batch, arguments + 3, &result) : status;
    status = status == OST_OK ? ost_safetensors_write(&result, arguments[9], run->error) : status;
    ost_net_close(net);
    return status;
}

int main(int count, char **arguments) {
    OST_SCRATCH(arena);
    ost_error error = {.message =
                           "usage: probe_nets DEVICE THREADS STEPS RATE DECAY DELTA MODEL BATCH RESULT"};
    ost_run run = {.arena = arena, .error = &error};
    if (count != 10 || probe(&run, arguments) != OST_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
