#include "learn/training/weights.h"

#include "io/file.h"

#include <math.h>

static size_t padded_count(const ost_tensor *tensor) {
    return (ost_tensor_count(tensor) + 15) / 16 * 16;
}

int ost_weights_declare(ost_arena *arena, ost_weights *weights, const char *name, ost_shape shape,
                        bool is_trained) {
    ost_weight weight = {.tensor.name = name, .is_trained = is_trained};
    for (; weight.tensor.rank < OST_MAX_RANK && shape.length[weight.tensor.rank]; weight.tensor.rank++) {
        weight.tensor.shape[weight.tensor.rank] = shape.length[weight.tensor.rank];
    }
    weights->count += padded_count(&weight.tensor);
    weights->trained_count += is_trained ? padded_count(&weight.tensor) : 0;
    OST_APPEND(arena, weights->tensors, weights->tensor_count, weight);
    return weights->tensor_count - 1;
}

void ost_weights_place(ost_weights *weights, float *values) {
    size_t next_trained = 0, next_fixed = weights->trained_count;
    weights->values = values;
    for (int t = 0; t < weights->tensor_count; t++) {
        ost_weight *weight = &weights->tensors[t];
        size_t *next = weight->is_trained ? &next_trained : &next_fixed;
        weight->offset = *next;
        weight->tensor.data = values + *next;
        *next += padded_count(&weight->tensor);
    }
}

ost_status ost_model_read(ost_arena *arena, const char *path, ost_tensor_file *model, ost_error *error) {
    OST_TRY(ost_safetensors_read(arena, path, model, error));
    OST_TRY(ost_safetensors_expect(model, "model", OST_MODEL_VERSION, error));
    return ost_safetensors_note(model, "network")
               ? OST_OK
               : ost_bad_file(error, path, "it does not name its network; use a model from ostium train");
}

ost_status ost_weights_load(ost_weights *weights, const ost_tensor_file *model, ost_error *error) {
    for (int t = 0; t < weights->tensor_count; t++) {
        const ost_tensor *tensor = &weights->tensors[t].tensor;
        OST_TRY(ost_safetensors_copy(model, tensor, error));
        const float *values = tensor->data;
        int faults = 0;
        for (size_t i = 0, count = ost_tensor_count(tensor); i < count; i++) {
            faults |= !isfinite(values[i]);
        }
        if (faults) {
            return ost_bad_file(error, model->path, "%s holds values that are not finite; train it again",
                                tensor->name);
        }
    }
    return OST_OK;
}

ost_tensor_file ost_weights_model(ost_arena *arena, const ost_weights *weights, const char *network) {
    ost_tensor_file model = {0};
    ost_safetensors_stamp(arena, &model, "model", OST_MODEL_VERSION);
    OST_APPEND(arena, model.notes, model.note_count, (ost_tensor_note){"network", network});
    for (int t = 0; t < weights->tensor_count; t++) {
        OST_APPEND(arena, model.tensors, model.tensor_count, weights->tensors[t].tensor);
    }
    return model;
}
