#include "study/appraisal.h"

static void check_patients(ost_run *run, const ost_cohort *cohort) {
    for (int row = 0; row < cohort->row_count; row++) {
        if (!*ost_cohort_text(cohort, cohort->patient, row)) {
            ost_table_cell cell = cohort->columns[cohort->predicted].cells[row];
            ost_remark_add(run, OST_WARNING, "patient_missing",
                           "Column %.80s is empty on line %d. Each such row counts as a patient of its own.",
                           cohort->columns[cohort->patient].name, ost_table_line(cell.table, cell.row));
            return;
        }
    }
}

ost_status ost_appraisal_read(ost_study *study, bool is_clustered, ost_cohort *cohort) {
    ost_run *run = &study->run;
    json_auto_t *unmatched = json_array();
    OST_TRY(ost_cohort_read(run, study->paths, study->path_count, cohort, unmatched));
    for (int t = 0; t < cohort->table_count; t++) {
        ost_study_add_input(study, (ost_input_file){ost_table_path(cohort->tables[t]), "table", NULL});
    }
    is_clustered &= cohort->patient >= 0;
    if (is_clustered) {
        check_patients(run, cohort);
        json_object_set_new(study->result, "patient_column",
                            ost_json_text(cohort->columns[cohort->patient].name));
    }
    json_t *about = json_pack(
        "{so so sb sf sb so si sO}", "column", ost_json_text(cohort->columns[cohort->predicted].name),
        "measured_column", ost_json_text(cohort->columns[cohort->measured].name), "simulated_reference",
        run->options.reference == OST_REFERENCE_SIMULATED, "threshold", run->options.threshold, "clustered",
        is_clustered, "patients", cohort->patient < 0 ? json_null() : json_integer(cohort->patient_count),
        "left_out", cohort->left_out, "unmatched", unmatched);
    return json_object_update_new(study->result, about) ? ost_out_of_memory(run->error) : OST_OK;
}

ost_status ost_appraisal_finish(ost_study *study, const char *file, const char *title, ost_composer *compose,
                                const ost_series *series, int series_count) {
    ost_arena *arena = &study->arena;
    ost_remarks_json(&study->run, study->result);
    ost_appraisal appraisal = {
        study->result,
        ost_plots_draw(arena, series, series_count, study->run.options.reference == OST_REFERENCE_SIMULATED)};
    OST_CHECK_MEMORY(arena, study->run.error);
    study->summary = ost_document_text(arena, compose, &appraisal);
    ost_study_add_text(study, file, ost_document_page(arena, title, compose, &appraisal));
    for (int p = 0; p < OST_PLOTS; p++) {
        ost_study_add_text(study, ost_plot_files[p], appraisal.plots.svg[p]);
    }
    OST_CHECK_MEMORY(arena, study->run.error);
    return OST_OK;
}
