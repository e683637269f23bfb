// A tree that may be the wrong one gets no FFR until the user has marked it. It is still drawn, to be marked
// on.
#include "imaging/angio/angio.h"

#define TRUNK_MM 2.5 // a vessel this wide is a main one
#define LONG_MM 15.0 // of such a vessel
#define START_MM 4.0
#define NARROW_START 0.72 // of the widest diameter

static const char *find_fault(const ost_run *run, const ost_angio *angio, const ost_tree *tree) {
    const ost_model_tree *model = &angio->model;
    bool has_catheter = model->limbs[0].at->is_catheter, has[OST_TERRITORY_RCA + 1] = {0};
    double start = INFINITY, widest = 0;
    for (const ost_point *point = tree->points; point < tree->points + tree->point_count; point++) {
        has[tree->vessels[point->vessel].territory] = true;
        start = point->distance_mm < START_MM && point->vessel == 0
                    ? ost_min(start, ost_point_diameter(point))
                    : start;
        widest = ost_max(widest, ost_point_diameter(point));
    }
    for (const ost_left_out *out = angio->left_out; out < angio->left_out + angio->left_out_count; out++) {
        if (out->diameter_mm >= TRUNK_MM && (out->diameter_mm > NARROW_START * widest ||
                                             (out->last - out->first) * OST_RIDGE_STEP_MM >= LONG_MM)) {
            return "a main vessel could not be matched";
        }
    }
    if (!has_catheter && model->views[0].view->ridges.catheter_mm > 0 &&
        model->views[1].view->ridges.catheter_mm > 0) {
        return "it does not start at the catheter";
    }
    if (model->has_lesion_at_catheter) {
        return "it seems to narrow at the catheter's tip, where a lesion cannot be told from the catheter";
    }
    if (!has_catheter && start < NARROW_START * widest) {
        return "it starts narrow, and no catheter shows where the ostium is";
    }
    if (ost_run_has_remark(run, "side_assumed")) {
        return "it is not shaped as a coronary artery usually is";
    }
    return has[OST_TERRITORY_LAD] != has[OST_TERRITORY_LCX] ? "it lacks an LAD or an LCx" : NULL;
}

void ost_angio_withhold_ffr(ost_run *run, const ost_angio *angio, ost_tree *tree) {
    const char *fault = angio->views.hints.point_count ? NULL : find_fault(run, angio, tree);
    if (fault) {
        ost_remark_add(run, OST_WARNING, "tree_unconfirmed",
                       "The tree may be wrong, since %s. So it has no FFR, and its lesions may be false. "
                       "Mark its ostium and the ends of its main vessels on the frames in the report, and "
                       "run again with --hints.",
                       fault);
        for (int v = 0; v < tree->vessel_count; v++) {
            tree->vessels[v].is_cut_off = true;
        }
    }
}
