// The six networks in the training loop. A sample is a labelled point; for the BiLSTM, a window about one of
// ten.
#include "learn/dataset.h"
#include "learn/nets/network.h"
#include "learn/nets/predict.h"

typedef struct patch_learner {
    ost_run *run;
    const ost_dataset *dataset;
    ost_net_design design;
    ost_net *net;
    int span, point_count;
    struct labelled_point {
        const ost_dataset_case *data;
        int point;
    } * points;            // [point_count]: of the training cases
    ost_net_sample *batch; // [options.batch]
} patch_learner;

static ost_net_sample sample_at(const ost_dataset_case *data, int point) {
    return (ost_net_sample){{.tree = &data->tree, .patches = data->patches},
                            point,
                            data->pressure_mmhg[point] / data->physiology.aortic_pressure_mmhg};
}

static ost_status find_gradient(void *given, const int *samples, int count, ost_random *random,
                                double *loss) {
    patch_learner *self = given;
    for (int s = 0; s < count; s++) {
        const int64_t index = (int64_t)samples[s] * self->span + (int)(ost_random_bits(random) % self->span);
        const struct labelled_point *middle = &self->points[index % self->point_count];
        int window[OST_WINDOW];
        ost_net_window(self->net, &middle->data->tree, middle->point, window);
        for (int t = 0; t < self->span; t++) {
            self->batch[t * count + s] = sample_at(middle->data, window[t]);
        }
    }
    return ost_net_gradient(self->net, self->batch, count * self->span, random,
                            self->run->options.huber_delta, loss, NULL);
}

static ost_status predict(void *given, int case_index, const bool *wanted, double *pressure_mmhg) {
    const patch_learner *self = given;
    const ost_dataset_case *data = &self->dataset->cases[case_index];
    OST_TRY(ost_net_predict(self->net, sample_at(data, 0).from, wanted, pressure_mmhg));
    for (int p = 0; p < data->tree.point_count; p++) {
        pressure_mmhg[p] *= wanted[p] ? data->physiology.aortic_pressure_mmhg : 1;
    }
    return OST_OK;
}

static ost_status finish(void *given, ost_tensor_file *model) {
    const patch_learner *self = given;
    ost_net_design_write(self->run->arena, &self->design, model);
    OST_CHECK_MEMORY(self->run->arena, self->run->error);
    return OST_OK;
}

static ost_status update(void *self, ost_adamw adamw) {
    return ost_net_update(((patch_learner *)self)->net, adamw);
}

static void close_learner(void *self) {
    ost_net_close(((patch_learner *)self)->net);
}

// Lists the training points, and takes from them the design's preprocessing.
static void survey(patch_learner *self) {
    double sum = 0, squares = 0;
    ost_vec3 voxel_sum = {0};
    for (const ost_dataset_case *data = self->dataset->cases;
         data < self->dataset->cases + self->dataset->case_count; data++) {
        for (int l = 0; data->split == OST_SPLIT_TRAIN && l < data->labelled_count; l++) {
            const double ratio = sample_at(data, data->labelled[l]).ratio;
            sum += ratio;
            squares += ratio * ratio;
            voxel_sum = v3_add(voxel_sum, data->patch_voxel_mm);
            OST_APPEND(self->run->arena, self->points, self->point_count,
                       (struct labelled_point){data, data->labelled[l]});
        }
    }
    self->design.ratio_mean = sum / self->point_count;
    self->design.ratio_deviation =
        sqrt(ost_max(squares / self->point_count - ost_square(self->design.ratio_mean), 1e-12));
    for (int axis = 0; axis < 3; axis++) {
        self->design.voxel_mm[axis] = voxel_sum.axis[axis] / self->point_count;
    }
}

static ost_status open_learner(ost_run *run, const ost_dataset *dataset, ost_learner *learner) {
    const int batch = run->options.batch, choice = (int)run->options.network - OST_NETWORK_CNN_MLP;
    const int span = choice % OST_HEAD_COUNT == OST_HEAD_BILSTM ? OST_WINDOW : 1;
    if (!dataset->has_patches) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "this network reads CT, and some cases of the dataset have no image; make it with an "
                        "image for each mask, "
                        "or use --network physics");
    }
    if (batch < 2 || batch % span != 0) {
        return ost_fail(run->error, OST_BAD_OPTION, "--batch is %d; this network needs %s", batch,
                        span > 1 ? "a multiple of 10, the length of its windows"
                                 : "at least 2, to normalise over");
    }
    patch_learner *self = OST_NEW(run->arena, patch_learner, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    *self = (patch_learner){run, dataset, ost_net_design_of(choice / OST_HEAD_COUNT, choice % OST_HEAD_COUNT),
                            .span = span, .batch = OST_NEW(run->arena, ost_net_sample, batch)};
    survey(self);
    OST_CHECK_MEMORY(run->arena, run->error);
    *learner = (ost_learner){.self = self,
                             .sample_count = (self->point_count + span - 1) / span,
                             .batch_samples = batch / span,
                             .find_gradient = find_gradient,
                             .predict = predict,
                             .finish = finish,
                             .update = update,
                             .close = close_learner};
    OST_TRY(ost_net_open(run, &self->design, batch, &self->net));
    ost_net_initialise(self->net, (uint64_t)run->options.seed);
    learner->weights = ost_net_weights(self->net);
    learner->moments = ost_net_moments(self->net);
    return OST_OK;
}

// The paper's batch and decay, with AdamW's usual rate: the paper's is meant for 1000 epochs.
const ost_network_kind ost_patch_networks = {{.batch = 100,
                                              .epochs = 100,
                                              .patience = 10,
                                              .learning_rate = 1e-3,
                                              .weight_decay = 1e-3,
                                              .huber_delta = 1,
                                              .rate_schedule = OST_RATE_CONSTANT},
                                             open_learner};
