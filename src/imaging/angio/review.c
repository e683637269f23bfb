// What the tree does not explain, and what follows from that for the numbers.
#include "imaging/angio/angio.h"

#include "io/text.h"

#define LEAST_DIAMETER_MM 1.0 // the paper's limit for a branch
#define LARGE_DIAMETER_MM 1.6
#define ATTACHED_MM 5.0 // a ridge further from all that is vessel is a bone, a wire or the like
#define LEAST_EXPLAINED 0.55
#define LOOSE_FIT_MM 0.5
#define FINEST_MLD_MM 0.6
#define UNSURE_MLD_MM 0.3
enum { SHORTEST_STRETCH = 10, LONG_STRETCH = 18 }; // ridge points

const ost_knot *ost_model_nearest(const ost_model_tree *model, ost_vec3 position) {
    const ost_knot *nearest = model->limbs[0].at;
    double least = INFINITY;
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        for (const ost_knot *knot = limb->at; knot < limb->at + limb->count; knot++) {
            double distance = knot->is_catheter ? INFINITY : v3_distance(knot->position, position);
            nearest = distance < least ? knot : nearest;
            least = ost_min(least, distance);
        }
    }
    return nearest;
}

// Sets how far each ridge point lies outside the tree's shadow, in mm, and returns the mean reprojection
// error.
static double measure_gaps(const ost_model_tree *model, int v, double *gaps, double *mass) {
    const ost_view *view = model->views[v].view;
    double sum = 0, count = 0;
    for (int p = 0; p < view->ridges.count; p++) {
        gaps[p] = view->ridges.points[p].is_catheter ? 0 : INFINITY;
    }
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        ost_vec3 last = {0};
        for (const ost_knot *knot = limb->at; knot < limb->at + limb->count; knot++) {
            ost_vec3 place = v3_add(ost_project(&view->camera, knot->position), knot->in[v].slip);
            for (int p = 0; p < view->ridges.count; p++) {
                gaps[p] = ost_min(gaps[p],
                                  v3_distance(view->ridges.points[p].place, place) * view->ridges.pixel_mm -
                                      knot->radius);
            }
            if (!knot->is_catheter && knot > limb->at) {
                *mass += 2 * knot->radius * v3_distance(place, last) * view->ridges.pixel_mm;
                sum += ost_knot_error(model, knot, v);
                count++;
            }
            last = place;
        }
    }
    return sum / count;
}

// Adds a stretch if it is a vessel that touches the tree, or touches another such stretch.
static bool add_stretch(ost_run *run, ost_angio *angio, ost_left_out stretch, double *gaps) {
    const ost_ridges *ridges = &angio->views.at[stretch.view].ridges;
    while (stretch.first < stretch.last &&
           ridges->points[stretch.first].worth < 0.5) { // a chain may run on along a rib
        stretch.first++;
    }
    while (stretch.first < stretch.last && ridges->points[stretch.last].worth < 0.5) {
        stretch.last--;
    }
    double worth = 0, nearest = INFINITY, count = stretch.last - stretch.first + 1;
    for (int p = stretch.first; p <= stretch.last; p++) {
        worth += ridges->points[p].worth;
        stretch.diameter_mm += 2 * ridges->points[p].radius_mm / count;
        nearest = ost_min(nearest, gaps[p]);
    }
    if (count * ost_max(stretch.diameter_mm / LARGE_DIAMETER_MM, 1) < SHORTEST_STRETCH ||
        worth < 0.7 * count || stretch.diameter_mm < LEAST_DIAMETER_MM || nearest > ATTACHED_MM) {
        return false;
    }
    OST_APPEND(run->arena, angio->left_out, angio->left_out_count, stretch);
    for (int own = stretch.first; own <= stretch.last; own++) {
        gaps[own] = 0;
        for (int p = 0; p < ridges->count; p++) {
            gaps[p] = ost_min(gaps[p], 1 + v3_distance(ridges->points[p].place, ridges->points[own].place) *
                                               ridges->pixel_mm);
        }
    }
    return true;
}

static void list_left_out(ost_run *run, ost_angio *angio, int view, double *gaps) {
    const ost_ridges *ridges = &angio->views.at[view].ridges;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (const ost_chain *chain = ridges->chains; chain < ridges->chains + ridges->chain_count; chain++) {
            for (int first = chain->first, p = first; p <= chain->last + 1; p++) {
                if (p > chain->last || gaps[p] < 0.7) {
                    has_grown |= add_stretch(run, angio, (ost_left_out){view, first, p - 1, 0}, gaps);
                    first = p + 1;
                }
            }
        }
    }
}

static void remark_on_left_out(ost_run *run, const ost_angio *angio) {
    char list[260] = "";
    bool is_grave = angio->model.doubted_count > 0;
    for (const ost_left_out *out = angio->left_out; out < angio->left_out + angio->left_out_count; out++) {
        is_grave |=
            (out->last - out->first) * ost_square(out->diameter_mm / LARGE_DIAMETER_MM) >= LONG_STRETCH;
        ost_text_append(list, sizeof list, "%s%.0f mm of a %.1f mm vessel in view %d", list[0] ? ", " : "",
                        (out->last - out->first) * OST_RIDGE_STEP_MM, out->diameter_mm, out->view + 1);
    }
    if (list[0]) {
        ost_remark_add(
            run, is_grave ? OST_WARNING : OST_NOTE, "branches_left_out",
            "Not matched between the views, and so left out: %s. A lesion there is not seen, and the flow to "
            "it is missing. The report marks them; a hint at a branch's end can bring it in.",
            list);
    }
}

static void remark_on_fit(ost_run *run, const ost_angio *angio) {
    const ost_model_tree *model = &angio->model;
    const ost_view *first = model->views[0].view, *second = model->views[1].view;
    ost_remark_add(run, OST_NOTE, "views_chosen",
                   "The tree is from frame %d of %s and frame %d of %s, which are %.0f degrees apart. The "
                   "second was shifted by %.1f mm for table movement and isocentre error.",
                   first->frame + 1, first->name, second->frame + 1, second->name,
                   ost_cameras_apart_deg(&first->stated, &second->stated),
                   v3_distance(second->stated.source, second->camera.source));
    double error =
        ost_max(angio->error_mm[first - angio->views.at], angio->error_mm[second - angio->views.at]);
    if (error > LOOSE_FIT_MM || model->tolerance_mm > 1) {
        ost_remark_add(run, OST_WARNING, "views_disagree",
                       "The two frames do not show quite the same shape, as when they are from different "
                       "phases of the heartbeat. Lengths are less sure, and a branch may be paired with its "
                       "neighbour; check the frames in the report.");
    }
    if (model->is_ostium_hidden) {
        ost_remark_add(run, OST_WARNING, "ostium_by_catheter",
                       "The artery starts little wider than the catheter, so where one ends and the other "
                       "begins is unsure, and so is any lesion there. Mark the ostium in a hints file.");
    }
    bool is_doubted = false;
    for (int b = 0; b < angio->matching.matches.branch_count; b++) {
        is_doubted |= angio->matching.matches.branches[b].is_doubted;
    }
    if (is_doubted) {
        ost_remark_add(run, OST_WARNING, "pairing_uncertain",
                       "Some vessels fit a neighbour in the other view about as well as their own partner. "
                       "Side branches like that are left out. Check the frames in the report, and mark the "
                       "vessels' ends in a hints file.");
    }
}

static bool is_reached(const ost_model_tree *model, const ost_view *view, ost_vec3 pixel) {
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        for (int k = 0; k < limb->count; k++) {
            if (v3_distance(ost_project(&view->camera, limb->at[k].position), ost_view_place(view, pixel)) *
                    view->camera.pixel_mm <
                ATTACHED_MM) {
                return true;
            }
        }
    }
    return false;
}

static void remark_on_hints(ost_run *run, const ost_angio *angio) {
    char list[120] = "";
    for (int h = 0; h < angio->views.hints.point_count; h++) {
        const ost_hint *hint = &angio->views.hints.points[h];
        bool is_met = hint->kind != OST_HINT_OSTIUM || angio->matching.has_ostium;
        for (int v = 0; v < angio->views.count; v++) {
            is_met &= !hint->is_in[v] || (!angio->views.at[v].unused &&
                                          is_reached(&angio->model, &angio->views.at[v], hint->pixel[v]));
        }
        if (!is_met) {
            ost_text_append(list, sizeof list, "%s%d", list[0] ? ", " : "", h + 1);
        }
    }
    if (list[0]) {
        ost_remark_add(run, OST_WARNING, "hint_not_met",
                       "The tree does not pass through hint point %s. Check that its places show the same "
                       "spot, in the two views that were matched.",
                       list);
    }
}

ost_status ost_angio_review(ost_run *run, ost_angio *angio) {
    for (int v = 0; v < angio->model.view_count; v++) {
        OST_SCRATCH(scratch);
        const ost_view *view = angio->model.views[v].view;
        int index = (int)(view - angio->views.at), listed = angio->left_out_count;
        double *gaps = OST_NEW(scratch, double, view->ridges.count), mass = 0, missing = 0;
        OST_CHECK_MEMORY(scratch, run->error);
        angio->error_mm[index] = measure_gaps(&angio->model, v, gaps, &mass);
        list_left_out(run, angio, index, gaps);
        for (int o = listed; o < angio->left_out_count; o++) {
            missing += angio->left_out[o].diameter_mm * (angio->left_out[o].last - angio->left_out[o].first) *
                       OST_RIDGE_STEP_MM;
        }
        angio->explained[index] = mass / (mass + missing);
        if (v < 2 && angio->explained[index] <
                         (angio->matching.anchor_count ? LEAST_EXPLAINED / 2 : LEAST_EXPLAINED)) {
            angio->needs_hints = true;
            return ost_fail(run->error, OST_BAD_INPUT,
                            "only %.0f%% of the vessels in %s could be matched in %s, too little for an FFR; "
                            "check that both show the same artery, and that their angles are right",
                            100 * angio->explained[index], view->name, angio->model.views[!v].view->name);
        }
    }
    remark_on_fit(run, angio);
    remark_on_left_out(run, angio);
    remark_on_hints(run, angio);
    return OST_OK;
}

void ost_angio_doubt_lesions(ost_run *run, const ost_angio *angio, const ost_tree *tree) {
    char list[200] = "";
    for (const ost_lesion *lesion = tree->lesions; lesion < tree->lesions + tree->lesion_count; lesion++) {
        const ost_knot *throat = ost_model_nearest(&angio->model, tree->points[lesion->throat].position);
        double weight = 0;
        for (int v = 0; v < angio->model.view_count; v++) {
            weight += throat->in[v].radius_weight;
        }
        if (weight * ost_square(UNSURE_MLD_MM / 2) < 1 || 2 * throat->radius < FINEST_MLD_MM) {
            ost_text_append(list, sizeof list, "%s%s", list[0] ? ", " : "", lesion->id);
        }
    }
    if (list[0]) {
        ost_remark_add(
            run, OST_WARNING, "lesion_not_clear",
            "The throat of %s is overlapped, foreshortened or too fine in every view, so its MLD and "
            "FFR are unsure. Add a view, or give a physician's MLD in a hints file.",
            list);
    }
}
