// The JSON, summary and page of `ostium refine`. docs/refine.md describes each key.
#include "report/evaluation.h"

enum { MOST_RANKED = 15 };

static const struct {
    const char *key, *label;
} contenders[OST_CONTENDERS] = {[OST_REFINED] = {"refined", "Refined"},
                                [OST_UNCORRECTED] = {"no_correction", "No correction"},
                                [OST_LINEAR] = {"linear", "Linear correction"},
                                [OST_CONSTANT] = {"constant", "Constant"}};

static const char *reason_for(const ost_refinement *refinement) {
    bool beats_none = refinement->contenders[OST_UNCORRECTED].gain.low > 0,
         beats_constant = refinement->contenders[OST_CONSTANT].gain.low > 0;
    if (refinement->helps) {
        return refinement->contenders[OST_LINEAR].gain.low > 0
                   ? "It beats no correction, a constant and a linear correction."
                   : "It beats no correction and a constant, but is not clearly better than a linear "
                     "correction.";
    }
    return refinement->judged_patients < OST_FEWEST_TO_JUDGE
               ? "Too few patients were held out to show that it does."
           : beats_none && !beats_constant ? "It is not clearly better than giving every lesion the same FFR."
           : beats_constant                ? "It is not clearly better than no correction."
                            : "It is not clearly better than no correction, or than a constant.";
}

static json_t *trial_json(const ost_problem *problem, const ost_trial *trial) {
    json_t *object = json_object();
    for (int p = 0; p < OST_PARAMETERS; p++) {
        json_object_set_new(object, problem->ranges[p].name,
                            problem->ranges[p].is_whole ? json_integer((json_int_t)trial->at[p])
                                                        : json_real(trial->at[p]));
    }
    json_object_set_new(object, "mse", json_real(trial->loss));
    return object;
}

static json_t *search_json(const ost_refinement *refinement) {
    const ost_problem *problem = &refinement->problem;
    json_t *ranges = json_object(), *trials = json_array();
    for (const ost_range *range = problem->ranges; range < problem->ranges + OST_PARAMETERS; range++) {
        json_object_set_new(ranges, range->name, json_pack("[ff]", range->low, range->high));
    }
    for (int t = 0; t < problem->trial_count; t++) {
        json_array_append_new(trials, trial_json(problem, &refinement->fit.trials[t]));
    }
    return json_pack("{so so so}", "best", trial_json(problem, &refinement->fit.trials[refinement->fit.best]),
                     "ranges", ranges, "trials", trials);
}

static json_t *features_json(const ost_refinement *refinement) {
    const ost_problem *problem = &refinement->problem;
    const ost_fit *fit = &refinement->fit;
    json_t *selected = json_array(), *ranking = json_array(), *excluded = json_array();
    for (int k = 0; k < problem->kept_count; k++) {
        json_array_append_new(selected, ost_json_text(problem->features.at[fit->kept[k]].name));
    }
    for (const int *f = fit->ranking; f < fit->ranking + problem->features.count; f++) {
        bool is_kept = false;
        for (int k = 0; k < problem->kept_count; k++) {
            is_kept |= fit->kept[k] == *f;
        }
        json_array_append_new(ranking,
                              json_pack("{so sf sb sf}", "name", ost_json_text(problem->features.at[*f].name),
                                        "mutual_information", fit->information[*f], "selected", is_kept,
                                        "selected_share", refinement->selected_share[*f]));
    }
    for (int c = 0; c < problem->cohort->column_count; c++) {
        if (problem->features.barred[c]) {
            json_array_append_new(excluded, json_pack("{so ss}", "column",
                                                      ost_json_text(problem->cohort->columns[c].name),
                                                      "reason", problem->features.barred[c]));
        }
    }
    return json_pack("{so so so}", "features", selected, "ranking", ranking, "excluded", excluded);
}

json_t *ost_refinement_json(const ost_refinement *refinement) {
    json_t *scores = json_object();
    for (int c = 0; c < OST_CONTENDERS; c++) {
        const ost_contender *contender = &refinement->contenders[c];
        json_object_set_new(scores, contenders[c].key,
                            json_pack("{so so so so*}", "rmse", ost_interval_json(contender->rmse), "mae",
                                      ost_interval_json(contender->mae), "accuracy",
                                      ost_interval_json(contender->accuracy), "rmse_less_refined",
                                      c == OST_REFINED ? NULL : ost_interval_json(contender->gain)));
    }
    json_t *result =
        json_pack("{ss sb ss si si si si si so}", "verdict", refinement->helps ? "helps" : "does not help",
                  "helps", refinement->helps, "reason", reason_for(refinement), "n",
                  refinement->problem.cohort->row_count, "trained_on", refinement->split.train_count,
                  "judged_lesions", refinement->judged_rows, "judged_patients", refinement->judged_patients,
                  "repeats", refinement->repeat_count, "scores", scores);
    json_object_update_new(result, features_json(refinement));
    json_object_set_new(result, "search", search_json(refinement));
    return result;
}

static void print_scores(ost_document *document, const json_t *result) {
    ost_document_heading(document, "On patients that the fit had not seen");
    ost_document_row(document, "", "RMSE", "RMSE less the refined", "Accuracy, %", NULL);
    for (int c = 0; c < OST_CONTENDERS; c++) {
        const json_t *scores = json_object_get(ost_json_at(result, "scores"), contenders[c].key);
        ost_document_row(document, contenders[c].label,
                         ost_document_number(document, ost_json_at(scores, "rmse"), 1, 4),
                         ost_document_number(document, ost_json_at(scores, "rmse_less_refined"), 1, 4),
                         ost_document_number(document, ost_json_at(scores, "accuracy"), 100, 1), NULL);
    }
    if (ost_number_at(result, "trained_on") == ost_number_at(result, "n")) {
        ost_document_say(
            document, "note",
            "Nested cross-validation of %.0f lesions in %.0f patients, grouped by patient. Repeats: %.0f.",
            ost_number_at(result, "n"), ost_number_at(result, "judged_patients"),
            ost_number_at(result, "repeats"));
    } else {
        ost_document_say(document, "note",
                         "One split by patient: %.0f lesions to train on, and %.0f to test.",
                         ost_number_at(result, "trained_on"), ost_number_at(result, "judged_lesions"));
    }
}

static void print_features(ost_document *document, const json_t *result) {
    size_t index;
    const json_t *item;
    ost_document_heading(document, "Features, by mutual information with the residual");
    ost_document_row(document, "", "Nats", "In the model", "Selected in folds, %", NULL);
    json_array_foreach(ost_json_at(result, "ranking"), index, item) {
        bool is_selected = json_is_true(ost_json_at(item, "selected"));
        if (document->is_page || is_selected || index < MOST_RANKED) {
            ost_document_row(document, ost_text_at(item, "name"),
                             ost_document_number(document, ost_json_at(item, "mutual_information"), 1, 3),
                             is_selected ? "yes" : "no",
                             ost_document_number(document, ost_json_at(item, "selected_share"), 100, 0),
                             NULL);
        }
    }
    const json_t *best = ost_json_at(result, "search.best");
    ost_document_say(
        document, "note",
        "The best of %zu trials: %.0f trees of depth %.0f, learning rate %.3f, grey-zone weight %.1f.",
        json_array_size(ost_json_at(result, "search.trials")), ost_number_at(best, "trees"),
        ost_number_at(best, "depth"), ost_number_at(best, "learning_rate"),
        ost_number_at(best, "grey_zone_weight"));
    if (document->is_page) {
        ost_document_heading(document, "Columns that are not features");
        json_array_foreach(ost_json_at(result, "excluded"), index, item) {
            ost_document_say(document, "note", "%s: %s.", ost_text_at(item, "column"),
                             ost_text_at(item, "reason"));
        }
    }
}

void ost_refinement_compose(ost_document *document, const void *subject) {
    const ost_appraisal *appraisal = subject;
    const json_t *result = appraisal->result;
    ost_document_say(document, "lead", "Verdict: refinement %s. %s", ost_text_at(result, "verdict"),
                     ost_text_at(result, "reason"));
    ost_document_say(document, NULL, "It corrects %s towards %s.", ost_text_at(result, "column"),
                     ost_text_at(result, "measured_column"));
    ost_appraisal_open(document, appraisal);
    print_scores(document, result);
    print_features(document, result);
    if (document->is_page) {
        ost_appraisal_tabulate(document, ost_json_at(result, "held_out"),
                               ost_json_at(result, "held_out.comparison"));
        ost_document_say(document, "note",
                         "The plots and these tables are of the first repeat's held-out predictions.");
    }
    ost_appraisal_close(document, appraisal);
}
