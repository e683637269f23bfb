// Building the tubes from matches, and keeping them in order while they are fitted.
#include "imaging/angio/model.h"

#include "base/sort.h"

#define SHORTEST_LIMB_MM 5.0
#define THINNEST_RADIUS_MM 0.42
#define UNSEEN_RADIUS_MM 0.33
#define TIP_MM 1.5    // where a vessel's shadow fades
#define ASTRAY 1.6    // tolerances of reprojection error, over a limb
#define CLEAR_MM 0.15 // the deviation of a radius that is seen well
#define MOUTH_MM 2.4  // a lumen that is at its full width this soon after the catheter has no ostial lesion
enum { OSTIUM_REACH = 24, EVEN_KNOTS = 80, UNSEEN_KNOTS = 6, CATHETER_MARKS = 15, FADING_KNOTS = 12 };

static ost_knot knot_between(const ost_knot *a, const ost_knot *b, double t) {
    ost_knot knot = t < 0.5 ? *a : *b;
    knot.position = v3_lerp(a->position, b->position, t);
    knot.radius = a->radius + t * (b->radius - a->radius);
    for (int v = 0; v < 2; v++) {
        knot.in[v].matched = v3_lerp(a->in[v].matched, b->in[v].matched, t);
    }
    return knot;
}

// Until the limb is placed, its sights hold the ridge's own direction, radius and density.
static ost_knot knot_of(const ost_matching *matching, const ost_descent *down, int match) {
    ost_knot knot = {.radius = down->radius_mm[match]};
    for (int v = 0; v < 2; v++) {
        const ost_ridge_point *point =
            &matching->views[v]->ridges.points[matching->matches.at[match].point[v]];
        knot.in[v] = (ost_sight){.density = point->density,
                                 .matched = point->place,
                                 .across = ost_across(point->along),
                                 .radius_mm = point->radius_mm};
    }
    return knot;
}

// A doubted branch is left out with all that leaves it, unless it is the trunk, which only a warning can
// help.
static bool is_doubted(const ost_matches *matches, const ost_descent *down, int match) {
    const ost_growth *branch = &matches->branches[matches->at[match].branch];
    return branch->is_doubted && down->volume[match] < 0.25 * down->volume[down->order[0]];
}

ost_status ost_model_make(ost_run *run, const ost_matching *matching, ost_model_tree *model) {
    OST_SCRATCH(scratch);
    const ost_matches *matches = &matching->matches;
    ost_inflow inflow = ost_inflow_find(scratch, matching, matching->has_ostium ? 0 : -1);
    ost_descent down =
        ost_descent_from(scratch, matching, inflow.catheter < 0 ? inflow.ostium : inflow.catheter);
    int *limb_of = OST_NEW(scratch, int, matches->count); // plus 1
    *model = (ost_model_tree){.arena = run->arena,
                              .view_count = 2,
                              .limbs = OST_NEW(run->arena, ost_limb, matches->count),
                              .tolerance_mm = matching->tolerance_mm};
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int v = 0; v < 2; v++) {
        model->views[v] =
            (ost_fitted_view){matching->views[v], .density = matching->views[v]->ridges.density};
    }
    for (int u = 0; u < OST_POSE_COUNT; u++) {
        model->pose[u] = matching->pose[u];
    }
    for (int i = 0; i < matches->count; i++) {
        int m = down.order[i], parent = down.parent[m];
        if (parent >= 0 && limb_of[parent] && is_doubted(matches, &down, m)) {
            model->doubted_count++;
            continue;
        }
        bool is_new = parent < 0 || down.heir[parent] != m;
        if (parent >= 0 && (!limb_of[parent] ||
                            (is_new && down.distance_mm[parent] < down.distance_mm[inflow.ostium] - 2))) {
            continue;
        }
        limb_of[m] = is_new ? ++model->limb_count : limb_of[parent];
        ost_limb *limb = &model->limbs[limb_of[m] - 1];
        ost_knot knot = knot_of(matching, &down, m);
        knot.is_catheter = limb_of[m] == 1 && down.distance_mm[m] < down.distance_mm[inflow.ostium];
        limb->parent = !is_new ? limb->parent : parent < 0 ? -1 : limb_of[parent] - 1;
        limb->catheter_marks += ost_is_marked_catheter(matching, m);
        limb->is_hinted |= matches->branches[matches->at[m].branch].is_hinted;
        OST_APPEND(run->arena, limb->at, limb->count, knot);
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int l = 0; l < model->limb_count; l++) {
        ost_limb_place(scratch, model, &model->limbs[l]);
    }
    OST_CHECK_MEMORY(scratch, run->error);
    ost_model_relay(model);
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}

// Below 0 inside the limb's lumen.
static double clearance(const ost_limb *limb, ost_vec3 position) {
    double least = INFINITY;
    for (const ost_knot *knot = limb->at; knot < limb->at + limb->count; knot++) {
        least = ost_min(least, v3_distance(knot->position, position) - knot->radius);
    }
    return least;
}

// Makes the last knot that is still inside the parent into the joint, and returns it.
static int rejoin(const ost_limb *parent, ost_limb *limb) {
    int first = 1;
    while (first < limb->count && clearance(parent, limb->at[first].position) < 0.3) {
        first++;
    }
    if (first >= limb->count - 4) {
        return limb->count;
    }
    ost_vec3 mouth = limb->at[first].position, heading = v3_unit(v3_sub(limb->at[first + 4].position, mouth));
    double least = INFINITY;
    for (int k = 0; k < parent->count; k++) {
        ost_vec3 span = v3_sub(mouth, parent->at[k].position);
        double cost = 2 * v3_length(span) - v3_dot(span, heading) +
                      (parent->at[k].is_catheter || parent->at[k].is_inside ? 1e3 : 0);
        limb->joint = cost < least ? k : limb->joint;
        least = ost_min(least, cost);
    }
    limb->at[first - 1] = limb->at[first];
    limb->at[first - 1].position = parent->at[limb->joint].position;
    for (int v = 0; v < 2; v++) {
        limb->at[first - 1].in[v].matched = parent->at[limb->joint].in[v].matched;
    }
    return first - 1;
}

static void respace(ost_arena *arena, ost_limb *limb, int first) {
    double length = 0, along = 0;
    for (int k = first + 1; k < limb->count; k++) {
        length += v3_distance(limb->at[k - 1].position, limb->at[k].position);
    }
    int count = length < SHORTEST_LIMB_MM ? 0 : (int)lround(length / OST_KNOT_STEP_MM) + 1;
    ost_knot *knots = OST_NEW(arena, ost_knot, count);
    for (int n = 0, k = first; knots && n < count; n++) {
        double wanted = n * length / (count - 1),
               span = v3_distance(limb->at[k].position, limb->at[k + 1].position);
        for (; k + 2 < limb->count && along + span < wanted; k++) {
            along += span;
            span = v3_distance(limb->at[k + 1].position, limb->at[k + 2].position);
        }
        knots[n] = knot_between(&limb->at[k], &limb->at[k + 1], (wanted - along) / ost_max(span, 1e-9));
    }
    ost_arena_drop(arena, limb->at);
    limb->at = knots;
    limb->count = knots ? count : 0;
}

void ost_model_relay(ost_model_tree *model) {
    for (ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        const ost_limb *parent = limb->parent < 0 ? NULL : &model->limbs[limb->parent];
        respace(model->arena, limb, !parent ? 0 : parent->count ? rejoin(parent, limb) : limb->count);
        bool is_inside = parent;
        for (int k = 0; k < limb->count; k++) {
            limb->at[k].is_inside = is_inside =
                is_inside && clearance(parent, limb->at[k].position) < 0.3 * limb->at[k].radius;
        }
    }
}

static int catheter_length(const ost_limb *trunk) {
    int count = 0;
    while (count < trunk->count && trunk->at[count].is_catheter) {
        count++;
    }
    return count;
}

static bool is_clearly(const ost_sight *sight, double least_mm, double most_mm) {
    return sight->radius_weight * ost_square(CLEAR_MM) > 1 && sight->radius_mm > least_mm &&
           sight->radius_mm < most_mm;
}

void ost_model_find_ostium(ost_model_tree *model) {
    const ost_limb *trunk = &model->limbs[0];
    const ost_knot *at = trunk->at;
    int end = catheter_length(trunk), first = ost_max_int(end - OSTIUM_REACH, 4),
        last = ost_min_int(end + OSTIUM_REACH / 2, trunk->count - 1);
    if (end <= first || end >= last) {
        return;
    }
    double radii[EVEN_KNOTS], widest = 0;
    int count = ost_min_int(end, EVEN_KNOTS), full = first;
    for (int k = 0; k < count; k++) {
        radii[k] = at[end - 1 - k].radius;
    }
    double own = ost_quantile(radii, count, 0.5);
    for (int k = end; k <= last; k++) {
        widest = ost_max(widest, at[k].radius);
    }
    while (full < last && at[full].radius < ost_max(0.82 * widest, 1.15 * own)) {
        full++;
    }
    int start = full, ramp[2] = {0};
    while (start > first && at[start].radius > 1.1 * own) {
        start--;
    }
    // One view alone, or two that put a sharp step at different knots, can make up a ramp or a throat.
    for (int k = start; k < full; k++) {
        for (int v = 0; v < 2; v++) {
            ramp[v] += is_clearly(&at[k].in[v], 1.1 * own, 0.82 * widest);
        }
    }
    bool is_lesion = ost_min_int(ramp[0], ramp[1]) * OST_KNOT_STEP_MM > MOUTH_MM;
    for (int k = start, rises = start; k >= ost_max_int(rises - OSTIUM_REACH / 3, first); k--) {
        is_lesion |= is_clearly(&at[k].in[0], 0, 0.9 * own) && is_clearly(&at[k].in[1], 0, 0.9 * own);
        start = fabs(at[k].radius / own - 1) > 0.12 ? k : start; // a throat, and its near side
    }
    model->has_lesion_at_catheter = is_lesion;
    model->is_ostium_hidden = is_lesion || (full - start) * OST_KNOT_STEP_MM > 2 * MOUTH_MM;
    for (int k = 0; k < trunk->count; k++) {
        trunk->at[k].is_catheter = k < (is_lesion ? start - 1 : full);
    }
}

static int knots_beyond(const ost_model_tree *model, const ost_limb *limb, int k) {
    int count = limb->count - k;
    for (const ost_limb *child = limb + 1; child < model->limbs + model->limb_count; child++) {
        count +=
            child->parent == limb - model->limbs && child->joint >= k ? knots_beyond(model, child, 0) : 0;
    }
    return count;
}

// Up to a stretch that one view shows as a vessel and another as nothing: there the path left its vessel. If
// much of the tree matches beyond it, it is a throat or a gap in the filling instead.
static int sound_length(const ost_model_tree *model, const ost_limb *limb) {
    for (int k = 0, run = 0; k < limb->count; k++) {
        double least = INFINITY, most = 0;
        for (const ost_sight *sight = limb->at[k].in; sight < limb->at[k].in + model->view_count; sight++) {
            least = sight->radius_weight > 4 ? ost_min(least, sight->radius_mm) : least;
            most = sight->radius_weight > 4 ? ost_max(most, sight->radius_mm) : most;
        }
        run = least < UNSEEN_RADIUS_MM && most > 2 * least && !limb->at[k].is_catheter ? run + 1 : 0;
        if (run > UNSEEN_KNOTS && knots_beyond(model, limb, k) < knots_beyond(model, model->limbs, 0) / 3) {
            return k - run;
        }
    }
    return limb->count;
}

static bool is_astray(const ost_model_tree *model, const ost_limb *limb) {
    for (int v = 0; v < 2; v++) {
        double squares = 0;
        for (int k = 0; k < limb->count; k++) {
            squares += ost_square(v3_length(limb->at[k].in[v].slip) /
                                  ost_pixels_per_mm(&model->views[v].view->camera, limb->at[k].position));
        }
        if (squares > limb->count * ost_square(ASTRAY * model->tolerance_mm)) {
            return true;
        }
    }
    return false;
}

void ost_model_prune(ost_model_tree *model) {
    for (int l = model->limb_count - 1; l >= 0; l--) {
        ost_limb *limb = &model->limbs[l];
        int kept = 0, end = (limb->is_hinted ? limb->count : sound_length(model, limb)) -
                            (int)(TIP_MM / OST_KNOT_STEP_MM);
        for (ost_limb *child = limb + 1; child < model->limbs + model->limb_count; child++) {
            child->count = child->parent == l && child->joint > end + UNSEEN_KNOTS ? 0 : child->count;
            kept = child->parent == l && child->count ? ost_max_int(kept, child->joint + 1) : kept;
        }
        int joined = kept;
        for (int k = 0, run = 0; k < end; k++) {
            run = limb->at[k].radius >= THINNEST_RADIUS_MM && !limb->at[k].is_inside ? run + 1 : 0;
            kept = run >= 6 || limb->is_hinted ? ost_max_int(kept, k + 1) : kept;
        }
        while (kept > FADING_KNOTS && kept > joined &&
               limb->at[kept - 1].radius < 0.85 * limb->at[kept - FADING_KNOTS].radius &&
               end - kept < FADING_KNOTS) {
            kept--;
        }
        kept = ost_min_int(kept, limb->count);
        limb->count =
            l > 0 && !limb->is_hinted && (is_astray(model, limb) || limb->catheter_marks > CATHETER_MARKS)
                ? 0
                : kept;
    }
    ost_model_relay(model);
}

ost_status ost_model_lines(const ost_model_tree *model, ost_lines *lines, ost_error *error) {
    int total = 0, *base = OST_NEW(model->arena, int, model->limb_count);
    for (int l = 0; l < model->limb_count; l++) {
        total += model->limbs[l].count;
    }
    *lines = (ost_lines){.points = OST_NEW(model->arena, ost_vec3, total),
                         .radius = OST_NEW(model->arena, double, total),
                         .has_no_ffr = OST_NEW(model->arena, bool, total),
                         .start = OST_NEW(model->arena, int, model->limb_count + 1),
                         .index = OST_NEW(model->arena, int, total)};
    OST_CHECK_MEMORY(model->arena, error);
    for (int l = 0, listed = 0; l < model->limb_count; l++) {
        const ost_limb *limb = &model->limbs[l];
        int first = l ? 1 : catheter_length(limb);
        if (limb->count <= first) {
            continue;
        }
        base[l] = lines->point_count - first;
        if (l > 0) {
            lines->index[listed++] = ost_max_int(base[limb->parent] + limb->joint, 0);
        }
        for (int k = first; k < limb->count; k++) {
            lines->points[lines->point_count] = limb->at[k].position;
            lines->radius[lines->point_count] = limb->at[k].radius;
            lines->index[listed++] = lines->point_count++;
        }
        lines->start[++lines->line_count] = listed;
    }
    return OST_OK;
}
