// The CT paper's six networks: an encoder of patches and a head, on any back end. docs/training.md has their
// shapes.
#ifndef OST_LEARN_NETS_NETWORK_H
#define OST_LEARN_NETS_NETWORK_H

#include "learn/nets/pointwise.h"
#include "learn/patches.h"
#include "learn/training/learner.h"

typedef enum ost_encoder_kind { OST_ENCODER_CNN, OST_ENCODER_RESNET50, OST_ENCODER_COUNT } ost_encoder_kind;
typedef enum ost_head_kind { OST_HEAD_MLP, OST_HEAD_BILSTM, OST_HEAD_ICD, OST_HEAD_COUNT } ost_head_kind;

// All that a model holds beside its weights.
typedef struct ost_net_design {
    ost_encoder_kind encoder;
    ost_head_kind head;
    double width;                       // channels of the first convolution
    double hu_low, hu_high;             // a patch is clipped to these, and they become -1 and 1
    double position_scale_mm;           // divides a point's offset from its ostium
    double ratio_mean, ratio_deviation; // a label is pressure over aortic pressure, standardised by these
    double beta_first, beta_last;       // of the diffusion's linear schedule
    double voxel_mm[3];                 // of the training images; 0 if not known
} ost_net_design;

// The standard one, for labels that need no scaling.
ost_net_design ost_net_design_of(ost_encoder_kind encoder, ost_head_kind head);

ost_status ost_net_design_read(const ost_tensor_file *model, ost_net_design *design, ost_error *error);
void ost_net_design_write(ost_arena *arena, const ost_net_design *design, ost_tensor_file *model);

// A tree, with either its patches or the image to cut them from.
typedef struct ost_net_case {
    const ost_tree *tree;
    const int16_t *patches; // [point_count][OST_PATCH_VOXELS]
    const ost_image *image;
} ost_net_case;

typedef struct ost_net_sample {
    ost_net_case from;
    int point;
    double ratio; // its label, or NaN
} ost_net_sample;

typedef struct ost_net ost_net;

// On the run's device. `batch` is the samples in a training step, or 0 only to predict. The weights are
// zero. Close it even if this fails.
ost_status ost_net_open(ost_run *run, const ost_net_design *design, int batch, ost_net **opened);
void ost_net_close(ost_net *net);

// Opens the network in a model file, with its weights.
ost_status ost_net_load(ost_run *run, const ost_tensor_file *model, int batch, ost_net **net);

void ost_net_initialise(ost_net *net, uint64_t seed);

// The host may read and write these between calls.
ost_weights *ost_net_weights(ost_net *net);
float *ost_net_moments(ost_net *net);

ost_status ost_net_update(ost_net *net, ost_adamw adamw);

// The BiLSTM reads OST_WINDOW points at a time: `point`, 5 above it and 4 below it in its vessel, 2 mm apart.
// The other heads read the point alone. Returns how many there are.
int ost_net_window(const ost_net *net, const ost_tree *tree, int point, int points[OST_WINDOW]);

// The mean Huber loss and its gradients. Windows are interleaved: every first point, then every second.
// Unless NULL, outputs[count] gets the standardised labels or, from the diffusion head, the noise it sees.
ost_status ost_net_gradient(ost_net *net, const ost_net_sample *samples, int count, ost_random *random,
                            double huber_delta, double *loss, float *outputs);

// Pressure over aortic pressure at the `wanted` points, or at all if that is NULL. The diffusion's noise at a
// point depends on its number alone.
ost_status ost_net_predict(ost_net *net, ost_net_case from, const bool *wanted, double *ratios);

#endif
