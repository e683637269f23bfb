// The stages of `ffr`, `tree` and `network`, in order.
#include "study/patient.h"

#include "anatomy/stent.h"
#include "flow/ends.h"
#include "study/corrected.h"
#include "study/lesion_rows.h"
#include "study/page.h"
#include "study/scan.h"

#include <string.h>

ost_status ost_stated_ostia(ost_run *run, ost_positions *ostia) {
    *ostia = run->options.ostia;
    if (run->options.ends[0] && ostia->count == 0) {
        ost_ends ends;
        OST_TRY(ost_ends_read(run->arena, run->options.ends, &ends, run->error));
        memcpy(ostia->mm[ostia->count++], ends.rows[0].position.axis, sizeof *ostia->mm);
    }
    return OST_OK;
}

static ost_status read_anatomy(ost_study *study) {
    ost_run *run = &study->run;
    ost_positions ostia;
    OST_TRY(ost_stated_ostia(run, &ostia));
    OST_TRY(ost_run_progress(run, "anatomy", 0));
    return ost_study_read_anatomy(study, &ostia);
}

static void add_flow_inputs(ost_study *study) {
    const ost_options *options = &study->run.options;
    if (options->ends[0]) {
        ost_study_add_input(study, (ost_input_file){options->ends, "ends", NULL});
    }
    if (options->waveform[0]) {
        ost_study_add_input(study, (ost_input_file){options->waveform, "waveform", NULL});
    }
}

static ost_status treat(ost_study *study) {
    add_flow_inputs(study);
    study->findings.anatomy = study->untreated;
    return study->run.options.stents.count
               ? ost_stents_apply(&study->run, &study->untreated, &study->findings.anatomy)
               : OST_OK;
}

static void summarise(ost_study *study) {
    ost_remarks_json(&study->run, study->result);
    study->summary = json_object_get(study->result, "vessels") // absent without memory
                         ? ost_summary_text(&study->arena, study->result)
                         : NULL;
}

void ost_study_describe_tree(ost_study *study, const ost_tree_names *names) {
    ost_findings *findings = &study->findings;
    ost_study_add_file(study, names->surface, ost_surface_vtp_write, findings);
    ost_study_add_file(study, names->points, ost_points_write, findings);
    ost_study_add_file(study, names->tree, ost_tree_vtp_write, findings);
    ost_findings_json(&study->run, findings, study->result);
    summarise(study);
}

static const ost_tree_names result_names = {"surface.vtp", "points.csv", "tree.vtp"};

ost_status ost_study_finish_ffr(ost_study *study) {
    ost_findings *findings = &study->findings;
    OST_TRY(treat(study));
    OST_TRY(ost_study_correct_wires(study));
    OST_TRY(ost_study_place_wires(study));
    OST_TRY(ost_run_progress(&study->run, "flow", 0));
    OST_TRY(ost_study_solve(study));
    OST_TRY(ost_findings_tabulate(&study->run, findings));
    OST_TRY(ost_study_estimate(study));
    ost_study_add_file(study, "report.html", ost_study_page_write, study);
    ost_study_describe_tree(study, &result_names);
    OST_TRY(ost_study_list_lesions(study));
    summarise(study); // again, with what that added
    if (findings->pulsatile) {
        ost_study_add_file(study, "waveforms.csv", ost_traces_write, findings);
    }
    if (findings->three_d) {
        ost_study_add_file(study, "volume.vtu", ost_volume_vtu_write, findings);
        ost_study_add_file(study, "wall.vtp", ost_wall_vtp_write, findings);
    }
    if (findings->three_d && findings->three_d->waveforms.step_count > 0) {
        ost_study_add_file(study, "waveforms.csv", ost_waveforms_write, findings);
    }
    return OST_OK;
}

static ost_status run_ffr(ost_study *study) {
    OST_TRY(read_anatomy(study));
    return ost_study_finish_ffr(study);
}

static ost_status run_tree(ost_study *study) {
    ost_findings *findings = &study->findings;
    ost_domain *domain = OST_NEW(&study->arena, ost_domain, 1);
    OST_CHECK_MEMORY(&study->arena, study->run.error);
    OST_TRY(read_anatomy(study));
    OST_TRY(treat(study));
    OST_TRY(ost_study_export(study));
    findings->domain = domain;
    OST_TRY(ost_domain_make(&study->run, &findings->anatomy, domain));
    OST_TRY(ost_findings_tabulate(&study->run, findings));
    ost_study_describe_tree(study, &result_names);
    ost_study_add_file(study, "capped.vtp", ost_domain_vtp_write, findings);
    ost_study_add_file(study, "capped.stl", ost_domain_stl_write, findings);
    return OST_OK;
}

static ost_status run_network(ost_study *study) {
    OST_TRY(ost_study_solve_network(study));
    ost_study_add_input(study, (ost_input_file){study->paths[0], "network", NULL});
    ost_study_add_file(study, "waveforms.csv", ost_traces_write, &study->findings);
    ost_network_json(&study->findings, study->result);
    summarise(study);
    return OST_OK;
}

ost_status ost_study_ffr(const char *const *paths, int path_count, const ost_options *options,
                         ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_FFR, "ffr", run_ffr, "result.json", false};
    return ost_study_make(&recipe, paths, path_count, NULL, options, study, error);
}

ost_status ost_study_tree(const char *const *paths, int path_count, const ost_options *options,
                          ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_TREE, "tree", run_tree, "result.json", false};
    return ost_study_make(&recipe, paths, path_count, NULL, options, study, error);
}

ost_status ost_study_network(const char *const *paths, int path_count, const ost_options *options,
                             ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_NETWORK, "network", run_network, "result.json", false};
    return ost_study_make(&recipe, paths, path_count, NULL, options, study, error);
}
