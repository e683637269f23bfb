// The stages from views to an anatomy.
#include "imaging/angio/angio.h"

#include <string.h>

#define LEAST_APART_DEG 25.0 // the usual limit of 3D quantitative angiography
#define AGREES_MM 0.6        // a further view that the tree fits this well is measured too
#define PROXIMAL_MM 50.0
#define TIP_DIAMETER_MM 2.1
#define SHORTEST_TREE_MM 25.0
enum { MOST_CANDIDATES = 8, FIRST_ROUNDS = 6, LAST_ROUNDS = 4 };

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
    bool is_bare_catheter = model->limbs[0].count > 0 && !model->limbs[0].at->is_catheter &&
                            3 * model->limbs[0].catheter_marks > count * OST_KNOT_STEP_MM;
    return is_bare_catheter ? 0 : count * OST_KNOT_STEP_MM;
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
        bool is_further = !view->unused && ost_model_view(model, view) < 0;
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

// Only coronary arteries are studied this way, so a tree of unusual shape still has a side.
static ost_status name_tree(ost_run *run, const ost_source *source, ost_anatomy *anatomy) {
    int remark_count = run->remark_count;
    OST_TRY(ost_anatomy_make(run, source, &run->options.ostia, anatomy));
    if (anatomy->tree.arteries[0].side || run->options.ends[0]) {
        return OST_OK;
    }
    double leftward = 0;
    for (const ost_point *point = anatomy->tree.points;
         point < anatomy->tree.points + anatomy->tree.point_count; point++) {
        leftward +=
            point->distance_mm < PROXIMAL_MM ? point->position.x - anatomy->tree.points[0].position.x : 0;
    }
    run->remark_count = remark_count;
    run->options.side = leftward > 0 ? OST_SIDE_LEFT : OST_SIDE_RIGHT;
    ost_remark_add(run, OST_WARNING, "side_assumed",
                   "The tree is not shaped as a coronary artery usually is. It is taken as the %s one, since "
                   "it runs that way. Check its names, and give --side if that is wrong.",
                   leftward > 0 ? "left" : "right");
    return ost_anatomy_make(run, source, &run->options.ostia, anatomy);
}

// Whether a vessel is seen to thin out and end, rather than to leave a frame or be lost.
static bool peters_out(const ost_angio *angio, const ost_point *tip) {
    bool is_whole = ost_point_diameter(tip) < TIP_DIAMETER_MM;
    for (int v = 0; v < 2; v++) {
        const ost_view *view = angio->model.views[v].view;
        is_whole &= ost_plane_holds(&view->attenuation,
                                    ost_project(&view->camera, v3_step(tip->position, tip->tangent, 10)));
        for (const ost_left_out *out = angio->left_out; out < angio->left_out + angio->left_out_count;
             out++) {
            is_whole &=
                &angio->views.at[out->view] != view || out->diameter_mm < 0.9 * ost_point_diameter(tip);
        }
    }
    return is_whole;
}

// A mask may stop anywhere, so naming leaves this open. An angiogram shows all of its one tree.
static void infer_dominance(ost_run *run, const ost_angio *angio, ost_tree *tree) {
    for (const ost_vessel *vessel = tree->vessels;
         vessel < tree->vessels + tree->vessel_count && !tree->dominance; vessel++) {
        bool is_small_rca =
            strcmp(vessel->name, "RCA") == 0 && peters_out(angio, &tree->points[vessel->last]);
        if (is_small_rca || strcmp(vessel->name, "L-PLB1") == 0) {
            tree->dominance = is_small_rca ? OST_DOMINANCE_LEFT : OST_DOMINANCE_BALANCED;
            ost_remark_add(run, is_small_rca ? OST_WARNING : OST_NOTE, "dominance_inferred",
                           "%s; --dominance sets another.",
                           is_small_rca
                               ? "The RCA ends before the crux, so the heart is taken as left-dominant, "
                                 "which halves the RCA's flow"
                               : "The LCx reaches the inferior wall, so the heart is taken as balanced");
        }
    }
}

ost_status ost_angio_reconstruct(ost_run *run, ost_angio *angio, ost_anatomy *anatomy) {
    ost_source source = {.kind = OST_SOURCE_TABLE};
    OST_TRY(ost_views_trace(run, &angio->views));
    OST_TRY(choose_pair(run, angio));
    OST_TRY(make_model(run, angio));
    OST_TRY(ost_angio_review(run, angio));
    OST_TRY(ost_model_lines(&angio->model, &source.lines, run->error));
    OST_TRY(name_tree(run, &source, anatomy));
    infer_dominance(run, angio, &anatomy->tree);
    ost_angio_doubt_lesions(run, angio, &anatomy->tree);
    ost_angio_withhold_ffr(run, angio, &anatomy->tree);
    return ost_readings_apply(run, &angio->views.hints, &anatomy->tree);
}
