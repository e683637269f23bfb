#include "learn/training/scores.h"

#include "flow/steady/steady.h"

static void compare(const ost_case_score *score, ost_prediction *prediction) {
    const int point_count = score->data->tree.point_count, count = score->scored_count;
    const double *truth = score->data->pressure_mmhg, *guess = prediction->pressure_mmhg;
    double truth_mean = 0, guess_mean = 0, low = INFINITY, high = -INFINITY;
    for (int p = 0; p < point_count; p++) {
        if (score->is_scored[p]) {
            truth_mean += truth[p] / count;
            guess_mean += guess[p] / count;
            low = ost_min(low, truth[p]);
            high = ost_max(high, truth[p]);
        }
    }
    double truth_spread = 0, guess_spread = 0, shared = 0, missed = 0;
    for (int p = 0; p < point_count; p++) {
        if (score->is_scored[p]) {
            truth_spread += ost_square(truth[p] - truth_mean);
            guess_spread += ost_square(guess[p] - guess_mean);
            shared += (truth[p] - truth_mean) * (guess[p] - guess_mean);
            missed += ost_square(guess[p] - truth[p]);
        }
    }
    const double rmse = sqrt(missed / count);
    prediction->scores[OST_SCORE_R2] = high > low ? 1 - missed / truth_spread : NAN;
    prediction->scores[OST_SCORE_PCC] = high > low ? shared / sqrt(truth_spread * guess_spread) : NAN;
    prediction->scores[OST_SCORE_RMSE] = rmse;
    prediction->scores[OST_SCORE_NRMSE_MEAN] = rmse / truth_mean;
    prediction->scores[OST_SCORE_NRMSE_RANGE] = rmse / (high - low);
}

static void choose_points(ost_case_score *score, const int *depth, int every) {
    for (int l = 0; l < score->data->labelled_count; l++) {
        const int point = score->data->labelled[l];
        score->is_scored[point] = depth[point] % every == 0;
        score->scored_count += score->is_scored[point];
    }
}

ost_status ost_case_score_network(ost_run *run, ost_arena *arena, const ost_dataset *dataset, int case_index,
                                  const ost_learner *learner, ost_case_score *score) {
    OST_SCRATCH(scratch);
    const ost_tree *tree = &dataset->cases[case_index].tree;
    *score = (ost_case_score){.data = &dataset->cases[case_index],
                              .is_scored = OST_NEW(arena, bool, tree->point_count),
                              .network.pressure_mmhg = OST_NEW(arena, double, tree->point_count)};
    int *depth = OST_NEW(scratch, int, tree->point_count);
    OST_CHECK_MEMORY(arena, run->error);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int p = 0; p < tree->point_count; p++) {
        depth[p] = tree->points[p].parent < 0 ? 0 : depth[tree->points[p].parent] + 1;
    }
    choose_points(score, depth, run->options.score_every);
    if (score->scored_count == 0) {
        choose_points(score, depth, 1);
    }
    OST_TRY(learner->predict(learner->self, case_index, score->is_scored, score->network.pressure_mmhg));
    compare(score, &score->network);
    return OST_OK;
}

ost_status ost_case_score_plain_1d(ost_run *run, ost_case_score *score) {
    OST_SCRATCH(scratch);
    const ost_dataset_case *data = score->data;
    ost_steady_model model;
    ost_steady_workspace workspace;
    score->plain_1d.pressure_mmhg = OST_NEW(run->arena, double, data->tree.point_count);
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_TRY(
        ost_steady_model_make(scratch, &data->tree, OST_METHOD_OSTIUM, OST_WALL_RIGID, &model, run->error));
    OST_TRY(ost_steady_workspace_make(scratch, &model, &workspace, run->error));
    const bool is_solved = !data->has_other_physiology &&
                           ost_steady_model_solve(&model, &data->physiology, &workspace, NULL) == OST_OK;
    for (int p = 0; p < data->tree.point_count; p++) {
        score->plain_1d.pressure_mmhg[p] = is_solved ? workspace.solution.pressure_mmhg[p] : NAN;
    }
    compare(score, &score->plain_1d);
    return OST_OK;
}
