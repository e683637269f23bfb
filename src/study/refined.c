// `ffr --refine`: a cohort's correction, beside the physical FFR and never in its place.
#include "io/file.h"
#include "io/text.h"
#include "learn/refine/model.h"
#include "report/evaluation.h"
#include "study/lesion_rows.h"
#include "study/option_table.h"

#include <string.h>
#include <unistd.h>

#define RANGE_SLACK 0.1 // of a feature's range in the cohort

typedef struct applying {
    ost_run *run;
    const char *path, *name;
    ost_refiner refiner;
    ost_directory clinical;
    char unknown[200], outside[200]; // features, for the warnings
} applying;

static void release_applying(applying *work) {
    json_decref(work->refiner.file);
    json_decref(work->clinical.rows);
}

static ost_status check_settings(const applying *work, ost_command command, const char *simulation) {
    const ost_run *run = work->run;
    const char *fitted = ost_text_at(work->refiner.simulation, "settings"), *key;
    if (!*fitted) {
        return ost_bad_file(
            run->error, work->path,
            "it was not fitted on the ffr of Ostium's lesions.csv, so its simulation settings are "
            "unknown; fit it on those tables");
    }
    if (!ost_same_text(fitted, simulation)) {
        return ost_bad_file(
            run->error, work->path,
            "it was fitted under other simulation settings (%.250s) than this run's (%.250s); use the "
            "same, or fit it again",
            fitted, simulation);
    }
    json_auto_t *settings = ost_options_json(&run->options, command);
    json_t *shared;
    json_object_foreach(json_object_get(work->refiner.simulation, "shared_values"), key, shared) {
        double own = json_number_value(json_object_get(settings, key));
        if (fabs(own - json_number_value(shared)) > 1e-3 * own) {
            return ost_bad_file(
                run->error, work->path,
                "it was fitted under other simulation settings: %.40s was %g in every case, and is %g "
                "in this run; use the same, or fit it on cases with their own values",
                key, json_number_value(shared), own);
        }
    }
    return OST_OK;
}

static ost_status read_clinical(applying *work) {
    ost_run *run = work->run;
    if (*run->options.clinical) {
        OST_TRY(ost_directory_read(run, run->options.clinical, OST_CASE_NAMES, NULL, &work->clinical));
    }
    for (const ost_refiner_input *input = work->refiner.inputs;
         input < work->refiner.inputs + work->refiner.input_count; input++) {
        if (!input->is_simulated &&
            (!work->clinical.table || ost_table_find(work->clinical.table, input->column).column < 0)) {
            return ost_bad_file(
                run->error, work->path,
                "it needs the clinical column %.80s; give --clinical a table with that and a case column",
                input->column);
        }
    }
    return OST_OK;
}

static void mention(char *list, size_t size, const char *name) {
    if (!strstr(list, name)) {
        ost_text_append(list, size, "%s%s", *list ? ", " : "", name);
    }
}

static ost_status value_of(applying *work, const ost_refiner_input *input, const json_t *row, double *value) {
    const ost_run *run = work->run;
    const json_t *own = json_object_get(row, input->column);
    const char *text = json_is_string(own) ? json_string_value(own) : "";
    *value = json_is_number(own) ? json_number_value(own) : NAN;
    if (!input->is_simulated) {
        ost_subject subject = {work->name, ost_text_at(row, "vessel"), ost_text_at(row, "lesion")};
        int line = ost_directory_find(&work->clinical, subject);
        if (line < 0) {
            return ost_bad_file(run->error, run->options.clinical,
                                "it has no row for case %.80s, %s; add one, or name the case with --case",
                                subject.name, subject.lesion);
        }
        ost_table_cell cell = ost_cell_named(work->clinical.table, line, input->column);
        text = ost_cell_text(cell);
        *value = NAN;
        OST_TRY(input->level ? OST_OK : ost_cell_number(run, cell, value));
    }
    json_auto_t *level = NULL; // it holds `text` to the end
    if (input->level) {
        char number[32];
        snprintf(number, sizeof number, "%.10g", *value);
        level = ost_json_text(ost_key_of_category(isnan(*value) ? text : number).text);
        text = level ? json_string_value(level) : "";
        *value = *text ? (double)(strcmp(text, input->level) == 0) : NAN;
    }
    const double slack = RANGE_SLACK * (input->scale.high - input->scale.low);
    if (isnan(*value)) {
        mention(work->unknown, sizeof work->unknown, input->column);
    } else if (input->level ? !ost_is_listed(input->levels, text)
                            : *value < input->scale.low - slack || *value > input->scale.high + slack) {
        mention(work->outside, sizeof work->outside, input->column);
    }
    return OST_OK;
}

static ost_status refine_row(applying *work, const json_t *row, double *refined) {
    OST_SCRATCH(scratch);
    float *standardised = OST_NEW(scratch, float, work->refiner.input_count);
    OST_CHECK_MEMORY(scratch, work->run->error);
    *refined = ost_number_at(row, "ffr");
    if (isnan(*refined)) {
        return OST_OK;
    }
    for (int i = 0; i < work->refiner.input_count; i++) {
        double value;
        OST_TRY(value_of(work, &work->refiner.inputs[i], row, &value));
        standardised[i] = ost_standardised(&work->refiner.inputs[i].scale, value);
    }
    *refined = ost_corrected(*refined, ost_refiner_correction(&work->refiner, standardised));
    return OST_OK;
}

static void cast_doubts(const applying *work, bool helps) {
    ost_run *run = work->run;
    if (!helps) {
        ost_remark_add(run, OST_WARNING, "refinement_unproven",
                       "The refinement did not help on its own cohort, so the refined FFR is no better than "
                       "the physical one.");
    }
    if (json_is_true(json_object_get(work->refiner.validation, "simulated_reference"))) {
        ost_remark_add(run, OST_WARNING, "refinement_simulated",
                       "The refinement was fitted to simulated FFRs, not to a wire's.");
    }
    if (*work->unknown) {
        ost_remark_add(run, OST_WARNING, "refinement_imputed",
                       "The refined FFR uses the cohort's mean for %s.", work->unknown);
    }
    if (*work->outside) {
        ost_remark_add(run, OST_WARNING, "refinement_extrapolated",
                       "The refinement's cohort had no such values of %s, so the refined FFR is a guess.",
                       work->outside);
    }
}

static ost_status open_model(ost_run *run, applying *work) {
    const char *inner = ost_arena_format(run->arena, "%s/model.json", run->options.refine);
    OST_CHECK_MEMORY(run->arena, run->error);
    work->run = run;
    work->path = access(inner, F_OK) == 0 ? inner : run->options.refine;
    return ost_refiner_read(run->arena, work->path, &work->refiner, run->error);
}

// The other settings are only resolved by the solve.
ost_status ost_study_vet_refinement(ost_study *study) {
    ost_run *run = &study->run;
    if (*run->options.clinical && !*run->options.refine) {
        return ost_fail(run->error, OST_BAD_OPTION,
                        "--clinical only serves --refine; it does not set the patient's values");
    }
    if (!*run->options.refine || run->options.model != OST_MODEL_3D) {
        return OST_OK;
    }
    __attribute__((cleanup(release_applying))) applying work = {0};
    OST_TRY(open_model(run, &work));
    return ost_starts_with(ost_text_at(work.refiner.simulation, "settings"), "model=3d")
               ? read_clinical(&work)
               : check_settings(&work, study->command, "model=3d");
}

ost_status ost_study_apply_refinement(ost_study *study, const char *name, const char *simulation,
                                      json_t *rows) {
    ost_run *run = &study->run;
    __attribute__((cleanup(release_applying))) applying work = {.name = name};
    OST_TRY(open_model(run, &work));
    OST_TRY(check_settings(&work, study->command, simulation));
    OST_TRY(read_clinical(&work));
    ost_study_add_input(study, (ost_input_file){work.path, "refinement", NULL});
    if (work.clinical.table) {
        ost_study_add_input(study, (ost_input_file){run->options.clinical, "clinical", NULL});
    }
    size_t index;
    json_t *row;
    json_array_foreach(rows, index, row) {
        double refined;
        OST_TRY(refine_row(&work, row, &refined));
        json_object_set_new(row, "refined_ffr", ost_json_number(refined, 4));
        json_object_set_new(json_array_get(json_object_get(study->result, "lesions"), index), "refined_ffr",
                            ost_json_number(refined, 4));
    }
    const json_t *validation = work.refiner.validation;
    const bool helps = strcmp(ost_text_at(validation, "verdict"), "helps") == 0;
    json_object_set_new(study->result, "refinement",
                        json_pack("{ss sI so so}", "verdict", helps ? "helps" : "does not help", "patients",
                                  json_integer_value(json_object_get(validation, "patients")), "rmse_before",
                                  ost_json_number(ost_number_at(validation, "rmse_before"), 4), "rmse_after",
                                  ost_json_number(ost_number_at(validation, "rmse_after"), 4)));
    cast_doubts(&work, helps);
    return OST_OK;
}
