// A network's named tensors, in one allocation, and the model file that holds them.
#ifndef OST_LEARN_TRAINING_WEIGHTS_H
#define OST_LEARN_TRAINING_WEIGHTS_H

#include "io/safetensors.h"

enum { OST_MODEL_VERSION = 1 };

typedef struct ost_weight {
    ost_tensor tensor; // of floats, within `values`
    size_t offset;     // there, and in `gradients` if it is trained
    bool is_trained;   // if not, it is a statistic or part of the preprocessing
} ost_weight;

// Declare every tensor, allocate count floats, and place them.
typedef struct ost_weights {
    int tensor_count;
    ost_weight *tensors;         // [tensor_count]
    size_t count, trained_count; // floats; the trained ones come first
    float *values;               // [count]
    float *gradients;            // [trained_count], while training
} ost_weights;

// Returns its index in weights->tensors. The shape ends at the first 0: (ost_shape){{rows, columns}}.
typedef struct ost_shape {
    int length[OST_MAX_RANK];
} ost_shape;
int ost_weights_declare(ost_arena *arena, ost_weights *weights, const char *name, ost_shape shape,
                        bool is_trained);

// Each tensor starts a multiple of 64 bytes into `values`, which must be zeroed.
void ost_weights_place(ost_weights *weights, float *values);

static inline float *ost_weights_at(const ost_weights *weights, int tensor) {
    return weights->values + weights->tensors[tensor].offset;
}

static inline float *ost_gradients_at(const ost_weights *weights, int tensor) {
    return weights->gradients + weights->tensors[tensor].offset;
}

// Reads a model file and checks its version. The note "network" names its network, as --network does.
ost_status ost_model_read(ost_arena *arena, const char *path, ost_tensor_file *model, ost_error *error);

// Fills every tensor from a model, and refuses values that are not finite.
ost_status ost_weights_load(ost_weights *weights, const ost_tensor_file *model, ost_error *error);

// A model file that points at the weights. More notes may be appended.
ost_tensor_file ost_weights_model(ost_arena *arena, const ost_weights *weights, const char *network);

#endif
