#include "report/training.h"

static const char *const score_keys[OST_SCORE_COUNT] = {"r2", "pcc", "rmse_mmhg", "nrmse_by_mean",
                                                        "nrmse_by_range"};

// Over the cases, as in the paper's tables.
static ost_case_score mean_score(const ost_training *training) {
    ost_case_score mean = {0};
    for (int c = 0; c < training->score_count; c++) {
        for (int s = 0; s < OST_SCORE_COUNT; s++) {
            mean.network.scores[s] += training->scores[c].network.scores[s] / training->score_count;
            mean.plain_1d.scores[s] += training->scores[c].plain_1d.scores[s] / training->score_count;
        }
    }
    return mean;
}

static json_t *scores_json(const ost_prediction *prediction) {
    json_t *scores = json_object();
    for (int s = 0; s < OST_SCORE_COUNT; s++) {
        json_object_set_new(scores, score_keys[s], ost_json_number(prediction->scores[s], 6));
    }
    return scores;
}

void ost_training_json(const ost_training *training, json_t *result) {
    json_t *validations = json_array(), *cases = json_array();
    for (int v = 0; v < training->validation_count; v++) {
        const ost_validation *validation = &training->validations[v];
        json_array_append_new(validations,
                              json_pack("{si so so}", "step", (int)validation->step, "training_loss",
                                        ost_json_number(validation->training_loss, 9), "validation_loss",
                                        ost_json_number(validation->loss, 9)));
    }
    for (int c = 0; c < training->score_count; c++) {
        const ost_case_score *score = &training->scores[c];
        json_array_append_new(cases,
                              json_pack("{so si so so}", "name", ost_json_text(score->data->name), "points",
                                        score->scored_count, "network", scores_json(&score->network),
                                        "plain_1d", scores_json(&score->plain_1d)));
    }
    const ost_case_score mean = mean_score(training);
    json_object_update_new(
        result,
        json_pack(
            "{ss sI si so si si sb ss s{so so} so so}", "network", training->network, "parameters",
            (json_int_t)training->parameter_count, "steps", training->step, "epochs",
            ost_json_number((double)training->step * training->batch_samples / training->sample_count, 3),
            "best_step", training->best_step, "resumed_from_step", training->resumed_step, "stopped_early",
            training->has_stopped_early, "scored_split", ost_split_names[training->scored_split], "mean",
            "network", scores_json(&mean.network), "plain_1d", scores_json(&mean.plain_1d), "cases", cases,
            "validations", validations));
}

static const char *add_row(ost_arena *arena, const char *text, const char *name,
                           const ost_case_score *score) {
    const double *own = score->network.scores, *plain = score->plain_1d.scores;
    char *longer = ost_arena_format(arena, "%s%-16s %7.3f %6.3f %10.2f %10.4f %11.3f %9.3f %8.2f\n", text,
                                    name, own[OST_SCORE_R2], own[OST_SCORE_PCC], own[OST_SCORE_RMSE],
                                    own[OST_SCORE_NRMSE_MEAN], own[OST_SCORE_NRMSE_RANGE],
                                    plain[OST_SCORE_R2], plain[OST_SCORE_RMSE]);
    ost_arena_drop(arena, (void *)text);
    return longer;
}

const char *ost_training_summary(ost_arena *arena, const ost_training *training) {
    const char *text = ost_arena_format(
        arena,
        "%s: %zu parameters, %d steps%s. The model is that of step %d. Scores on the %s cases:\n\n"
        "Case                  R2    PCC  RMSE mmHg  RMSE/mean  RMSE/range     1D R2  1D RMSE\n",
        training->network, training->parameter_count, training->step,
        training->has_stopped_early ? ", stopped early" : "", training->best_step,
        ost_split_names[training->scored_split]);
    for (int c = 0; text && c < training->score_count; c++) {
        text = add_row(arena, text, training->scores[c].data->name, &training->scores[c]);
    }
    const ost_case_score mean = mean_score(training);
    return text ? add_row(arena, text, "Mean", &mean) : NULL;
}

// Cases go by their place in the JSON's list, so that no user's text reaches a spreadsheet.
ost_status ost_training_write_predictions(const void *subject, const char *path, ost_error *error) {
    const ost_training *training = subject;
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    ost_output_print(&output, "case,point,x_mm,y_mm,z_mm,label_mmhg,network_mmhg,plain_1d_mmhg\n");
    for (int c = 0; c < training->score_count; c++) {
        const ost_case_score *score = &training->scores[c];
        for (int p = 0; p < score->data->tree.point_count; p++) {
            if (score->is_scored[p]) {
                const ost_vec3 at = score->data->tree.points[p].position;
                const double plain = score->plain_1d.pressure_mmhg[p];
                ost_output_print(&output, "%d,%d,%.3f,%.3f,%.3f,%.4f,%.4f,", c, p, at.x, at.y, at.z,
                                 score->data->pressure_mmhg[p], score->network.pressure_mmhg[p]);
                ost_output_print(&output, isnan(plain) ? "\n" : "%.4f\n", plain);
            }
        }
    }
    return ost_output_close(&output, error);
}
