// A sample is a whole case. Its 1D laws are taken at the labels' own flows, so that the corrected losses,
// summed along the tree, must give the labelled pressures, and no solve is needed in a step. Validation and
// scores use the full prediction, which knows nothing of the labels.
#include "learn/physics/learner.h"

#include "base/sort.h"
#include "flow/units.h"
#include "learn/dataset.h"
#include "learn/physics/predict.h"

#include <string.h>

// Beside the error at every point, the loss counts that in the drop over the last 6 mm, which tells where it
// arose, and that at each lesion's reading.
static const double drop_weight = 4, reading_weight = 0.3, point_weight = 0.001;
enum { DROP_REACH = 2 };

// A case's gradient is cut down to this length, so that one throat that the 3D grid got wrong cannot steer.
static const double steepest_gradient = 3;

static const double coverage = 0.9, error_floor = 0.02;
enum { LEAST_CALIBRATION_POINTS = 9 }; // fewer cannot promise that coverage

typedef struct lesson {
    const ost_dataset_case *data;
    ost_tree_view view;
} lesson;

// Room for one sample of a step.
typedef struct desk {
    ost_physics_pass pass;
    ost_edge_correction *corrections; // [most points]; then the loss's slopes by them
    double *miss, *slope;             // [most points]: of each pressure, in mmHg
    float *gradients;                 // [trained_count]
    double loss;
} desk;

typedef struct school {
    ost_run *run;
    const ost_dataset *dataset;
    ost_physics_net net;
    int lesson_count;
    lesson *lessons; // [lesson_count]: the training cases
    desk *desks;     // [options.batch]
} school;

static double add_error(desk *work, double error, double weight, double delta, int point) {
    double slope = weight * ost_huber_slope((float)error, (float)delta);
    work->loss += weight * ost_huber((float)error, (float)delta);
    work->slope[point] += slope;
    return slope;
}

// Sets work->miss to each pressure's error, NaN without a label.
static void find_misses(const lesson *sample, desk *work) {
    const ost_dataset_case *data = sample->data;
    const ost_edge_sample *laws = sample->view.laws;
    double *head = work->slope;
    for (int p = 0; p < data->tree.point_count; p++) {
        const ost_edge_correction *by = &work->corrections[p];
        const int parent = data->tree.points[p].parent;
        head[p] = (parent < 0 ? data->physiology.aortic_pressure_mmhg : head[parent]) -
                  (by->loss * laws[p].loss + by->mixing * laws[p].dynamic) / OST_MMHG;
        work->miss[p] = head[p] - by->dynamic * laws[p].dynamic / OST_MMHG - data->pressure_mmhg[p];
    }
    memset(work->slope, 0, data->tree.point_count * sizeof(double));
}

// A loss that is too high holds back the flow, which hides part of it. This much of an error at fixed flow is
// left, if losses grow with the flow's square.
static double share_left(const ost_dataset_case *data, int point) {
    double ratio = ost_clamp(data->pressure_mmhg[point] / data->physiology.aortic_pressure_mmhg, 0.2, 1);
    return ratio / (2 - ratio);
}

static void study(const school *s, const lesson *sample, desk *work) {
    const ost_dataset_case *data = sample->data;
    const ost_tree *tree = &data->tree;
    const double delta = s->run->options.huber_delta;
    ost_physics_forward(&s->net, &sample->view, &work->pass, work->corrections);
    find_misses(sample, work);
    work->loss = 0;
    for (const int *p = data->labelled; p < data->labelled + data->labelled_count; p++) {
        const int before = sample->view.neighbours[DROP_REACH][OST_UPSTREAM][*p];
        const double weight = point_weight * share_left(data, *p);
        add_error(work, work->miss[*p], weight, delta, *p);
        if (!isnan(work->miss[before])) {
            work->slope[before] -=
                add_error(work, work->miss[*p] - work->miss[before], drop_weight * weight, delta, *p);
        }
    }
    for (const ost_lesion *lesion = tree->lesions; lesion < tree->lesions + tree->lesion_count; lesion++) {
        if (!isnan(work->miss[lesion->reading])) {
            add_error(work, work->miss[lesion->reading], reading_weight * share_left(data, lesion->reading),
                      delta, lesion->reading);
        }
    }
    double *beyond =
        memset(work->miss, 0, tree->point_count * sizeof(double)); // the slopes that an edge bears on
    for (int p = tree->point_count - 1; p >= 0; p--) {
        const ost_edge_sample *law = &sample->view.laws[p];
        beyond[p] += work->slope[p];
        if (tree->points[p].parent >= 0) {
            beyond[tree->points[p].parent] += beyond[p];
        }
        work->corrections[p] =
            (ost_edge_correction){-beyond[p] * law->loss / OST_MMHG, -beyond[p] * law->dynamic / OST_MMHG,
                                  -work->slope[p] * law->dynamic / OST_MMHG};
    }
    memset(work->gradients, 0, s->net.weights.trained_count * sizeof(float));
    ost_physics_backward(&s->net, &sample->view, &work->pass, work->corrections, work->gradients);
}

static ost_status find_gradient(void *self, const int *samples, int count, ost_random *random, double *loss) {
    (void)random;
    const school *s = self;
    const ost_weights *weights = &s->net.weights;
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(s->run))
    for (int b = 0; b < count; b++) {
        study(s, &s->lessons[samples[b]], &s->desks[b]);
    }
    *loss = 0;
    memset(weights->gradients, 0, weights->trained_count * sizeof(float));
    for (int b = 0; b < count; b++) {
        *loss += s->desks[b].loss / count;
        const float *gradients = s->desks[b].gradients;
        double squares = 0;
        for (size_t i = 0; i < weights->trained_count; i++) {
            squares += gradients[i] * gradients[i];
        }
        const float share = (float)(steepest_gradient / ost_max(sqrt(squares), steepest_gradient) / count);
        for (size_t i = 0; i < weights->trained_count; i++) {
            weights->gradients[i] += share * gradients[i];
        }
    }
    return OST_OK;
}

static ost_status predict(void *self, int case_index, const bool *wanted, double *pressure_mmhg) {
    (void)wanted;
    OST_SCRATCH(scratch);
    const school *s = self;
    const ost_dataset_case *data = &s->dataset->cases[case_index];
    ost_solution solution;
    ost_novelty novelty;
    OST_TRY(ost_physics_solve(scratch, &s->net, &data->tree, &data->throats, &data->physiology,
                              OST_WALL_RIGID, &solution, &novelty, s->run->error));
    memcpy(pressure_mmhg, solution.pressure_mmhg, data->tree.point_count * sizeof(double));
    return OST_OK;
}

// Split conformal prediction: the margin is scaled to hold the validation lesions' errors.
static ost_status calibrate(void *self, ost_tensor_file *model) {
    OST_SCRATCH(scratch);
    school *s = self;
    float *calibration = ost_weights_at(&s->net.weights, s->net.calibration);
    double *scores = NULL;
    int count = 0;
    calibration[OST_ERROR_FLOOR] = (float)error_floor;
    calibration[OST_ERROR_SHARE] = 1;
    for (int c = 0; c < s->dataset->case_count; c++) {
        const ost_dataset_case *data = &s->dataset->cases[c];
        if (data->split != OST_SPLIT_VALIDATION) {
            continue;
        }
        double *pressure = OST_NEW(scratch, double, data->tree.point_count),
               aortic = data->physiology.aortic_pressure_mmhg;
        OST_CHECK_MEMORY(scratch, s->run->error);
        OST_TRY(predict(s, c, NULL, pressure));
        for (int l = 0; l < data->tree.lesion_count; l++) {
            const int p = data->tree.lesions[l].reading;
            if (!isnan(data->pressure_mmhg[p])) {
                OST_APPEND(scratch, scores, count,
                           fabs(pressure[p] - data->pressure_mmhg[p]) / aortic /
                               ost_physics_margin(&s->net, pressure[p] / aortic));
            }
        }
    }
    calibration[OST_ERROR_SHARE] = 0;
    if (count >= LEAST_CALIBRATION_POINTS) {
        calibration[OST_ERROR_SHARE] =
            (float)ost_quantile(scores, count, ost_min((ceil(coverage * (count + 1)) - 1) / (count - 1), 1));
    } else {
        ost_remark_add(s->run, OST_WARNING, "not_calibrated",
                       "The validation cases have %d lesions, and intervals need %d, so this model gives "
                       "none of its own.",
                       count, LEAST_CALIBRATION_POINTS);
    }
    OST_APPEND(s->run->arena, model->notes, model->note_count,
               (ost_tensor_note){"calibration_lesions", ost_arena_format(s->run->arena, "%d", count)});
    OST_CHECK_MEMORY(scratch, s->run->error);
    OST_CHECK_MEMORY(s->run->arena, s->run->error);
    return OST_OK;
}

static ost_status prepare_lesson(ost_run *run, const ost_dataset_case *data, lesson *sample) {
    OST_SCRATCH(scratch);
    ost_steady_model model;
    ost_steady_workspace workspace;
    OST_TRY(ost_tree_view_make(run->arena, &data->tree, &data->physiology, &data->throats, &sample->view,
                               run->error));
    OST_TRY(ost_steady_model_make(scratch, sample->view.tree, OST_METHOD_OSTIUM, OST_WALL_RIGID, &model,
                                  run->error));
    OST_TRY(ost_steady_workspace_make(scratch, &model, &workspace, run->error));
    OST_TRY(ost_steady_model_solve(&model, &data->physiology, &workspace, run->error));
    double *flows = workspace.solution.flow_ml_s;
    for (int p = 0; p < data->tree.point_count; p++) {
        flows[p] = isnan(data->flow_ml_s[p]) ? flows[p] : data->flow_ml_s[p];
    }
    if (isnan(data->flow_ml_s[0]) && !ost_run_has_remark(run, "flows_assumed")) {
        ost_remark_add(
            run, OST_WARNING, "flows_assumed",
            "The flows behind the pressures of %s are not known, so Ostium's own were assumed. Where they "
            "differ the network learns that as a loss; give each case its --ends.",
            data->name);
    }
    ost_steady_workspace_impose(&model, &workspace, flows);
    sample->data = data;
    ost_tree_view_flow(&sample->view, &model, &workspace);
    return OST_OK;
}

static void measure_feature(school *s, int f) {
    double count = 0, sum = 0, squares = 0, low = INFINITY, high = -INFINITY;
    for (const lesson *sample = s->lessons; sample < s->lessons + s->lesson_count; sample++) {
        for (int l = 0; l < sample->data->labelled_count; l++, count++) {
            double value = sample->view.features[sample->data->labelled[l]][f];
            sum += value;
            squares += value * value;
            low = ost_min(low, value);
            high = ost_max(high, value);
        }
    }
    const double least_variance = 0.001; // so that a constant feature is not blown up into noise
    ost_feature_statistic(&s->net, OST_FEATURE_MEAN)[f] = (float)(sum / count);
    ost_feature_statistic(&s->net, OST_FEATURE_SCALE)[f] =
        (float)(1 / sqrt(ost_max(squares / count - ost_square(sum / count), 0) + least_variance));
    ost_feature_statistic(&s->net, OST_FEATURE_LOWEST)[f] = (float)low;
    ost_feature_statistic(&s->net, OST_FEATURE_HIGHEST)[f] = (float)high;
}

// The last layer starts at zero, so the network starts near the 1D model.
static void initialise(school *s) {
    ost_random random = {(uint64_t)s->run->options.seed};
    for (int f = 0; f < OST_FEATURES; f++) {
        measure_feature(s, f);
    }
    for (int l = 0; l < OST_LAYERS; l++) {
        const ost_tensor *matrix = &s->net.weights.tensors[s->net.matrix[l]].tensor;
        for (size_t i = 0; i < ost_tensor_count(matrix); i++) {
            ((float *)matrix->data)[i] = (float)ost_random_normal(&random, 0, 0.5 / sqrt(matrix->shape[0]));
        }
    }
}

static ost_status open_school(ost_run *run, const ost_dataset *dataset, ost_learner *learner) {
    ost_arena *arena = run->arena;
    if (dataset->has_ball_labels) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "the physics network predicts section means, and this dataset has --labels ball; "
                        "make it without, or choose another --network");
    }
    school *s = OST_NEW(arena, school, 1);
    OST_CHECK_MEMORY(arena, run->error);
    *s = (school){run, dataset, .lessons = OST_NEW(arena, lesson, dataset->case_count),
                  .desks = OST_NEW(arena, desk, run->options.batch)};
    OST_TRY(ost_physics_net_make(arena, &s->net, run->error));
    ost_weights *weights = &s->net.weights;
    int most_points = 0;
    for (const ost_dataset_case *data = dataset->cases; data < dataset->cases + dataset->case_count; data++) {
        OST_TRY(data->split == OST_SPLIT_TRAIN ? prepare_lesson(run, data, &s->lessons[s->lesson_count++])
                                               : OST_OK);
        most_points = ost_max_int(most_points, data->tree.point_count);
    }
    weights->gradients = OST_NEW(arena, float, weights->trained_count);
    for (desk *work = s->desks; work < s->desks + run->options.batch; work++) {
        work->corrections = OST_NEW(arena, ost_edge_correction, most_points);
        work->miss = OST_NEW(arena, double, most_points);
        work->slope = OST_NEW(arena, double, most_points);
        work->gradients = OST_NEW(arena, float, weights->trained_count);
        OST_TRY(ost_physics_pass_make(arena, most_points, &work->pass, run->error));
    }
    initialise(s);
    *learner = (ost_learner){
        s, weights, s->lesson_count, .find_gradient = find_gradient, .predict = predict, .finish = calibrate};
    return OST_OK;
}

const ost_network_kind ost_physics_network = {{.batch = 3,
                                               .epochs = 50,
                                               .learning_rate = 5e-3,
                                               .weight_decay = 0.1,
                                               .huber_delta = 0.5,
                                               .rate_schedule = OST_RATE_COSINE},
                                              open_school};
