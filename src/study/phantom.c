// The stages of `phantom`. The truth has names of its own, which a run on the mask cannot overwrite.
#include "anatomy/phantom/phantom.h"
#include "study/patient.h"

static ost_status write_mask(const void *mask, const char *path, ost_error *error) {
    return ost_mask_write(mask, path, error);
}

static ost_status run_phantom(ost_study *study) {
    static const ost_tree_names names = {"truth_surface.vtp", "truth.csv", "truth_tree.vtp"};
    ost_run *run = &study->run;
    ost_phantom phantom;
    ost_mask *mask = OST_NEW(run->arena, ost_mask, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_TRY(ost_phantom_make(run, &phantom));
    OST_TRY(ost_phantom_mask(run, run->arena, &phantom, mask));
    OST_TRY(ost_phantom_anatomy(run, &phantom, &study->untreated));
    study->findings.anatomy = study->untreated;
    study->findings.is_eccentric = phantom.is_eccentric;
    OST_TRY(ost_study_solve(study));
    OST_TRY(ost_findings_tabulate(run, &study->findings));
    ost_study_describe_tree(study, &names);
    ost_study_add_file(study, "mask.nii.gz", write_mask, mask);
    return OST_OK;
}

ost_status ost_study_phantom(const ost_options *options, ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_PHANTOM, "phantom", run_phantom, "truth.json", true};
    return ost_study_make(&recipe, NULL, 0, NULL, options, study, error);
}
