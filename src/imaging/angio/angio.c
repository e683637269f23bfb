// The stages from views to an anatomy.
#include "imaging/angio/angio.h"

#define LEAST_APART_DEG 25.0 // the usual limit of 3D quantitative angiography
#define AGREES_MM 0.6        // a further view that the tree fits this well is measured too
#define SHORTEST_TREE_MM 25.0
enum { MOST_CANDIDATES = 8, FIRST_ROUNDS = 4, LAST_ROUNDS = 3 };

static double vessel_mass(const ost_view *view) {
    double mass = 0;
    for (int p = 0; p < view->ridges.count; p++) {
        mass += view->ridges.points[p].worth * view->ridges.points[p].radius_mm;
    }
    return mass;
}

// Views with marks on them come first, then those that show most vessel.
static int list_candidates(const ost_views *views, int *candidates) {
    int marked = 0, count = 0;
    bool is_marked[OST_MOST_VIEWS] = {0};
    for (int v = 0; v < views->count; v++) {
        for (int p = 0; p < views->hints.point_count; p++) {
            is_marked[v] |= views->hints.points[p].is_in[v] && !views->at[v].unused;
        }
        marked += is_marked[v];
    }
    for (int v = 0; v < views->count; v++) {
        int better = 0;
        for (int other = 0; other < views->count; other++) {
            better += vessel_mass(&views->at[other]) > vessel_mass(&views->at[v]);
        }
        if (marked >= 2 ? is_marked[v] : !views->at[v].unused && better < MOST_CANDIDATES) {
            candidates[count++] = v;
        }
    }
    return count;
}

static ost_status choose_pair(ost_run *run, ost_angio *angio) {
    ost_view *views = angio->views.at;
    int candidates[OST_MOST_VIEWS], count = list_candidates(&angio->views, candidates);
    double best = -INFINITY, widest = 0;
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count; j++) {
            double apart = ost_cameras_apart_deg(&views[candidates[i]].stated, &views[candidates[j]].stated);
            widest = ost_max(widest, apart);
            if (apart < LEAST_APART_DEG) {
                continue;
            }
            ost_matching matching = ost_matching_begin(&angio->views, candidates[i], candidates[j]);
            OST_TRY(ost_matching_sketch(run, &matching));
            double score = matching.matches.value * sqrt(sin(apart * M_PI / 180)) +
                           1000 * (matching.anchor_count + matching.has_ostium);
            angio->matching = score > best ? matching : angio->matching;
            best = ost_max(best, score);
        }
    }
    return widest >= LEAST_APART_DEG
               ? OST_OK
               : ost_fail(run->error, OST_BAD_INPUT,
                          "the views are too close in angle: their beams are at most %.0f degrees apart, and "
                          "depth needs %.0f or more; add a view from another angle",
                          floor(widest), LEAST_APART_DEG);
}

static double artery_length(const ost_model_tree *model) {
    int count = 0;
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        for (int k = 0; k < limb->count; k++) {
            count += !limb->at[k].is_catheter;
        }
    }
    return count * OST_KNOT_STEP_MM;
}

static ost_status fail_to_match(const ost_run *run, ost_angio *angio) {
    angio->needs_hints = true;
    return ost_fail(run->error, OST_BAD_INPUT,
                    "no artery could be matched between %s and %s; check that both show the same one, "
                    "filled, and that their angles are right",
                    angio->matching.views[0]->name, angio->matching.views[1]->name);
}

static ost_status add_further_views(ost_run *run, ost_angio *angio) {
    ost_model_tree *model = &angio->model;
    for (int v = 0; v < angio->views.count; v++) {
        OST_SCRATCH(scratch);
        ost_view *view = &angio->views.at[v];
        bool is_further = !view->unused && view != model->views[0].view && view != model->views[1].view;
        angio->error_mm[v] = is_further ? ost_view_register(scratch, model, view) : NAN;
        OST_CHECK_MEMORY(scratch, run->error);
        if (angio->error_mm[v] < AGREES_MM && model->view_count < OST_MOST_FITTED) {
            for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
                for (int k = 0; k < limb->count; k++) {
                    limb->at[k].in[model->view_count].density = view->ridges.density;
                }
            }
            model->views[model->view_count++] = (ost_fitted_view){view, .density = view->ridges.density};
        }
    }
    return OST_OK;
}

static ost_status make_model(ost_run *run, ost_angio *angio) {
    ost_model_tree *model = &angio->model;
    OST_TRY(ost_matching_finish(run, &angio->matching));
    if (angio->matching.matches.branch_count == 0) {
        return fail_to_match(run, angio);
    }
    OST_TRY(ost_model_make(run, &angio->matching, model));
    OST_TRY(ost_model_fit(run, model, FIRST_ROUNDS));
    if (artery_length(model) < SHORTEST_TREE_MM) {
        return fail_to_match(run, angio);
    }
    if (!angio->matching.has_ostium) {
        ost_model_find_ostium(model);
    }
    OST_TRY(add_further_views(run, angio));
    OST_TRY(ost_model_fit(run, model, LAST_ROUNDS + model->view_count - 2));
    ost_model_prune(model);
    OST_CHECK_MEMORY(run->arena, run->error);
    return artery_length(model) < SHORTEST_TREE_MM ? fail_to_match(run, angio) : OST_OK;
}

ost_status ost_angio_reconstruct(ost_run *run, ost_angio *angio, ost_anatomy *anatomy) {
    ost_source source = {.kind = OST_SOURCE_TABLE};
    OST_TRY(ost_views_trace(run, &angio->views));
    OST_TRY(choose_pair(run, angio));
    OST_TRY(make_model(run, angio));
    OST_TRY(ost_angio_review(run, angio));
    OST_TRY(ost_model_lines(&angio->model, &source.lines, run->error));
    OST_TRY(ost_anatomy_make(run, &source, &run->options.ostia, anatomy));
    ost_angio_doubt_lesions(run, angio, &anatomy->tree);
    return ost_readings_apply(run, &angio->views.hints, &anatomy->tree);
}
