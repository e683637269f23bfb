#include "learn/nets/predict.h"

#include "io/file.h"
#include "io/text.h"
#include "learn/nets/network.h"

// Patches are voxels as they come, so a vessel's apparent width follows the voxel's size. ImageCAS, on which
// the paper trains, spreads about this far from its middle.
#define VOXEL_TOLERANCE 1.35

static void check_voxels(ost_run *run, const ost_net_design *design, const ost_image *image) {
    const double *trained = design->voxel_mm;
    double given[3];
    bool differs = false;
    for (int axis = 0; axis < 3; axis++) {
        given[axis] = v3_length(image->to_patient.step[axis]);
        differs |= trained[axis] > 0 && fabs(log(given[axis] / trained[axis])) > log(VOXEL_TOLERANCE);
    }
    if (differs) {
        ost_remark_add(run, OST_WARNING, "other_voxel_size",
                       "The network was trained on voxels of %.2f x %.2f x %.2f mm, and this image's are "
                       "%.2f x %.2f x %.2f "
                       "mm, so it misjudges every calibre. Resample the image, or train on images like it.",
                       trained[0], trained[1], trained[2], given[0], given[1], given[2]);
    }
}

static void warn_of_limits(ost_run *run, const ost_tensor_file *model) {
    const char *note = ost_safetensors_note(model, "validation_loss");
    double rmse_mmhg;
    char figure[80] = "It was never validated.";
    if (note && ost_parse_numbers(note, &rmse_mmhg, 1) == 1 && isfinite(rmse_mmhg)) {
        snprintf(figure, sizeof figure, "On its validation cases its RMSE was %.3g mmHg.", rmse_mmhg);
    }
    ost_remark_add(run, OST_WARNING, "patch_network",
                   "These pressures come from a network that sees only the CT around each point. It knows "
                   "nothing of the "
                   "flow or of a lesion far upstream, so do not judge a lesion by it. %s",
                   figure);
}

ost_status ost_patch_network_predict(ost_run *run, const ost_tensor_file *model, const ost_tree *tree,
                                     const ost_image *image, double aortic_mmhg, double *pressure_mmhg) {
    ost_net_design design;
    ost_net *net;
    OST_TRY(ost_net_design_read(model, &design, run->error));
    ost_status status = ost_net_load(run, model, 0, &net);
    status = status == OST_OK
                 ? ost_net_predict(net, (ost_net_case){.tree = tree, .image = image}, NULL, pressure_mmhg)
                 : status;
    ost_net_close(net);
    OST_TRY(status);
    for (int p = 0; p < tree->point_count; p++) {
        pressure_mmhg[p] *= aortic_mmhg;
        if (!(pressure_mmhg[p] > 0 && pressure_mmhg[p] < 2 * aortic_mmhg)) {
            return ost_fail(
                run->error, OST_NOT_SOLVED,
                "%s predicts %.3g mmHg, which no artery has; train it for longer, on images like this one",
                model->path, pressure_mmhg[p]);
        }
    }
    check_voxels(run, &design, image);
    warn_of_limits(run, model);
    return OST_OK;
}
