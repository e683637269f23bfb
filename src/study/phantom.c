// The stages of `phantom`. The truth has names of its own, which a run on the mask cannot overwrite.
#include "anatomy/phantom/phantom.h"
#include "anatomy/phantom/scan.h"
#include "study/patient.h"

static ost_status write_image(const void *image, const char *path, ost_error *error) {
    return ost_image_write(image, path, error);
}

static ost_status add_ct(ost_study *study, const ost_phantom *phantom, ost_mask *mask) {
    ost_image *image = OST_NEW(&study->arena, ost_image, 1);
    OST_CHECK_MEMORY(&study->arena, study->run.error);
    ost_study_add_file(study, "ct.nii.gz", write_image, image);
    return ost_phantom_scan(&study->run, phantom, mask, image);
}

static ost_status run_phantom(ost_study *study) {
    static const ost_tree_names names = {"truth_surface.vtp", "truth.csv", "truth_tree.vtp"};
    ost_run *run = &study->run;
    ost_phantom phantom;
    ost_mask *mask = OST_NEW(run->arena, ost_mask, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    const char *around = run->options.around;
    OST_TRY(around[0] ? ost_phantom_around(run, around, &phantom) : ost_phantom_make(run, &phantom));
    if (around[0]) {
        ost_study_add_input(study, (ost_input_file){around, "anatomy", NULL});
    }
    OST_TRY(ost_phantom_mask(run, run->arena, &phantom, mask));
    if (run->options.images == OST_IMAGES_CT) {
        OST_TRY(add_ct(study, &phantom, mask));
    }
    if (run->options.images == OST_IMAGES_ANGIOGRAMS) {
        OST_TRY(ost_study_add_angiograms(study, &phantom));
    }
    OST_TRY(ost_phantom_anatomy(run, &phantom, &study->untreated));
    study->findings.anatomy = study->untreated;
    study->findings.is_eccentric = phantom.is_eccentric;
    OST_TRY(ost_study_solve(study));
    OST_TRY(ost_findings_tabulate(run, &study->findings));
    ost_study_describe_tree(study, &names);
    ost_study_add_mask(study, "mask.nii.gz", mask);
    return OST_OK;
}

ost_status ost_study_phantom(const ost_options *options, ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_PHANTOM, "phantom", run_phantom, "truth.json", true};
    return ost_study_make(&recipe, NULL, 0, NULL, options, study, error);
}
