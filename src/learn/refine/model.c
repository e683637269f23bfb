#include "learn/refine/model.h"

#include "io/file.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT "ostium-refinement"
enum { FORMAT_VERSION = 1, MOST_BYTES = 64 << 20 };

static json_t *input_json(const ost_refinement *refinement, int index) {
    const ost_feature *feature = &refinement->problem.features.at[index];
    const ost_scale *scale = &refinement->fit.scales[index];
    bool is_known = scale->low <= scale->high;
    return json_pack("{so so* so* sb sf sf sf sf}", "column",
                     ost_json_text(refinement->problem.cohort->columns[feature->column].name), "level",
                     feature->level ? ost_json_text(feature->level) : NULL, "levels",
                     feature->level ? ost_json_text(feature->levels) : NULL, "simulated",
                     feature->is_simulated, "mean", scale->mean, "deviation", scale->deviation, "low",
                     is_known ? scale->low : 0, "high", is_known ? scale->high : 0);
}

const char *ost_refiner_text(ost_arena *arena, const ost_refinement *refinement, json_t *simulation) {
    json_t *inputs = json_array();
    for (int k = 0; k < refinement->problem.kept_count; k++) {
        json_array_append_new(inputs, input_json(refinement, refinement->fit.kept[k]));
    }
    json_auto_t *head =
        json_pack("{ss si ss sO s{ss sb si sf sf} so}", "format", FORMAT, "format_version", FORMAT_VERSION,
                  "version", OST_VERSION, "simulation", simulation, "validation", "verdict",
                  refinement->helps ? "helps" : "does not help", "simulated_reference",
                  refinement->has_simulated_reference, "patients", refinement->judged_patients, "rmse_before",
                  refinement->contenders[OST_UNCORRECTED].rmse.value, "rmse_after",
                  refinement->contenders[OST_REFINED].rmse.value, "features", inputs);
    char *text = json_dumps(head, JSON_INDENT(2) | JSON_EMBED);
    // XGBoost's own text goes in as it is, so that its other front ends can load it.
    const char *whole = text ? ost_arena_format(arena, "{\n  %s,\n  \"xgboost\": %s\n}\n", ost_trim(text),
                                                refinement->fit.model)
                             : NULL;
    free(text);
    return whole;
}

static double entry(const json_t *tree, const char *key, size_t node) {
    const json_t *value = json_array_get(json_object_get(tree, key), node);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// Children follow their parent, so that every walk ends.
static bool is_tree(const json_t *tree, int input_count) {
    const size_t size = json_array_size(json_object_get(tree, "left_children"));
    for (size_t node = 0; node < size; node++) {
        double left = entry(tree, "left_children", node), right = entry(tree, "right_children", node);
        bool is_split = ost_is_count(left, size - 1) && ost_is_count(right, size - 1) && left > node &&
                        right > node && ost_is_count(entry(tree, "split_indices", node), input_count - 1);
        if (!(fabs(entry(tree, "split_conditions", node)) < 1e30) || (left != -1 && !is_split)) {
            return false;
        }
    }
    return size > 0;
}

static bool unpack(ost_arena *arena, ost_refiner *refiner) {
    json_t *inputs, *item;
    const char *start, *verdict;
    double rmse;
    size_t index;
    if (json_unpack(refiner->file, "{so so so s{s{s{ss} s{s{so}}}}}", "simulation", &refiner->simulation,
                    "validation", &refiner->validation, "features", &inputs, "xgboost", "learner",
                    "learner_model_param", "base_score", &start, "gradient_booster", "model", "trees",
                    &refiner->trees) ||
        json_unpack(refiner->validation, "{ss sF sF}", "verdict", &verdict, "rmse_before", &rmse,
                    "rmse_after", &rmse) ||
        ost_parse_numbers(start, &refiner->start, 1) != 1 || !isfinite(refiner->start)) {
        return false;
    }
    refiner->input_count = (int)json_array_size(inputs);
    refiner->inputs = OST_NEW(arena, ost_refiner_input, refiner->input_count);
    bool is_whole = refiner->inputs && refiner->input_count > 0 && json_array_size(refiner->trees) > 0;
    for (int i = 0; is_whole && i < refiner->input_count; i++) {
        ost_refiner_input *input = &refiner->inputs[i];
        int is_simulated = 0;
        is_whole =
            json_unpack(json_array_get(inputs, i), "{ss s?s s?s sb sF sF sF sF}", "column", &input->column,
                        "level", &input->level, "levels", &input->levels, "simulated", &is_simulated, "mean",
                        &input->scale.mean, "deviation", &input->scale.deviation, "low", &input->scale.low,
                        "high", &input->scale.high) == 0 &&
            input->scale.deviation > 0 && !input->level == !input->levels;
        input->is_simulated = is_simulated;
    }
    json_array_foreach(refiner->trees, index, item) {
        is_whole = is_whole && is_tree(item, refiner->input_count);
    }
    return is_whole;
}

ost_status ost_refiner_read(ost_arena *arena, const char *path, ost_refiner *refiner, ost_error *error) {
    OST_TRY(ost_json_read(path, MOST_BYTES, &refiner->file, error));
    const char *format;
    int version;
    if (json_unpack(refiner->file, "{ss si}", "format", &format, "format_version", &version) ||
        strcmp(format, FORMAT) != 0) {
        return ost_bad_file(error, path,
                            "it is not a refinement; give the model.json that `ostium refine` writes");
    }
    if (version > FORMAT_VERSION) {
        return ost_bad_file(error, path,
                            "it has format version %d, and this Ostium reads up to %d; use a later one",
                            version, FORMAT_VERSION);
    }
    bool is_whole = unpack(arena, refiner);
    OST_CHECK_MEMORY(arena, error);
    return is_whole ? OST_OK : ost_bad_file(error, path, "the refinement is damaged; fit it again");
}

// In single precision and in XGBoost's order, so that the two agree to the last bit.
double ost_refiner_correction(const ost_refiner *refiner, const float *standardised) {
    float sum = (float)refiner->start;
    size_t index;
    const json_t *tree;
    json_array_foreach(refiner->trees, index, tree) {
        size_t node = 0;
        while (entry(tree, "left_children", node) != -1) {
            bool is_left = standardised[(int)entry(tree, "split_indices", node)] <
                           (float)entry(tree, "split_conditions", node);
            node = (size_t)entry(tree, is_left ? "left_children" : "right_children", node);
        }
        sum += (float)entry(tree, "split_conditions", node);
    }
    return sum;
}
