// Rounds of measuring every knot, then solving for smooth centerlines, radii and densities that agree with
// all views. The second camera's pose is solved with the centerlines: an error in it shows as kinks where a
// vessel turns back across the epipolar planes.
#include "base/banded.h"
#include "imaging/angio/model.h"

#define STIFFNESS 1500.0 // per mm squared of second difference
#define MATCH_WEIGHT 2.0 // per mm squared along a ridge, which holds the depth where nothing else does
#define DAMPING 0.3
#define DENSITY_REACH_MM 9.0
#define OWN_SHARE 0.45 // of a vessel's deepest attenuation, that its mean ray has already met
#define SLIP_REACH_MM 1.5
enum { COLUMNS = 1 + OST_POSE_COUNT }; // right-hand sides: the measurements, then each unknown of the pose

static const double second_difference[] = {1, -2, 1}, first_difference[] = {-1, 1};

typedef struct pose_system {
    double matrix[OST_POSE_COUNT * OST_POSE_COUNT], side[OST_POSE_COUNT];
    ost_camera nudged[OST_POSE_COUNT];
} pose_system;

static void add_sight(const ost_model_tree *model, const ost_knot *knot, int view, const ost_sight *sight,
                      int k, const ost_banded *normal, double *sides, pose_system *pose) {
    const ost_camera *camera = &model->views[view].view->camera;
    ost_vec3 place = ost_project(camera, knot->position), slope;
    double mm = 1 / ost_pixels_per_mm(camera, knot->position),
           terms[COLUMNS] = {mm * v3_dot(v3_sub(sight->centre, place), sight->across)};
    double weight = sight->centre_weight / (1 + ost_square(terms[0]) * sight->centre_weight / 16);
    for (int a = 0; a < 3; a++) {
        ost_vec3 moved = knot->position;
        moved.axis[a] += 1;
        slope.axis[a] = mm * v3_dot(v3_sub(ost_project(camera, moved), place), sight->across);
    }
    for (int u = 0; u < OST_POSE_COUNT && view == 1; u++) {
        terms[1 + u] =
            mm * v3_dot(v3_sub(ost_project(&pose->nudged[u], knot->position), place), sight->across);
    }
    ost_banded_add(normal, 3 * k, 1, slope.axis, 3, weight);
    ost_banded_add(&(ost_banded){OST_POSE_COUNT, OST_POSE_COUNT - 1, pose->matrix}, 0, 1, terms + 1,
                   OST_POSE_COUNT, weight);
    for (int c = 0; c < COLUMNS; c++) {
        for (int a = 0; a < 3; a++) {
            sides[c * normal->size + 3 * k + a] += weight * terms[c] * slope.axis[a];
        }
        pose->side[ost_max_int(c - 1, 0)] += c ? weight * terms[c] * terms[0] : 0;
    }
}

// Returns the knots' steps for each right-hand side, and eliminates them from the pose's equations.
static double *solve_limb(ost_arena *scratch, const ost_model_tree *model, const ost_limb *limb,
                          pose_system *pose) {
    int size = 3 * limb->count;
    ost_banded normal = {size, 6, OST_NEW(scratch, double, 7 * size)};
    double *sides = OST_NEW(scratch, double, COLUMNS *size);
    for (int k = 0; k < limb->count && !scratch->failed; k++) {
        const ost_knot *knot = &limb->at[k];
        for (int v = 0; v < model->view_count; v++) {
            add_sight(model, knot, v, &knot->in[v], k, &normal, sides, pose);
            if (v < 2) {
                ost_sight along = {.centre = knot->in[v].matched,
                                   .across = ost_across(knot->in[v].across),
                                   .centre_weight = MATCH_WEIGHT};
                add_sight(model, knot, v, &along, k, &normal, sides, pose);
            }
        }
        ost_banded_add(&normal, 3 * k, 1, ost_limb_tangent(limb, k).axis, 3,
                       k == 0 || k == limb->count - 1 ? 30 : DAMPING);
        for (int a = 0; a < 3; a++) {
            *ost_banded_at(&normal, 3 * k + a, 3 * k + a) += k == 0 && limb->parent >= 0 ? 3 : DAMPING;
            if (k >= 2) {
                double bend =
                    knot[-2].position.axis[a] - 2 * knot[-1].position.axis[a] + knot->position.axis[a];
                ost_banded_add(&normal, 3 * (k - 2) + a, 3, second_difference, 3, STIFFNESS);
                for (int i = 0; i < 3; i++) {
                    sides[3 * (k - 2 + i) + a] -= STIFFNESS * second_difference[i] * bend;
                }
            }
        }
    }
    double *steps = scratch->failed ? NULL : ost_arena_copy(scratch, sides, sizeof *sides * COLUMNS * size);
    if (!steps) {
        return NULL;
    }
    ost_banded_factor(&normal);
    for (ptrdiff_t c = 0; c < COLUMNS; c++) {
        ost_banded_solve(&normal, steps + c * size);
        for (int u = ost_max_int((int)c - 1, 0); u < OST_POSE_COUNT; u++) {
            double *entry = c ? ost_banded_at(&(ost_banded){OST_POSE_COUNT, OST_POSE_COUNT - 1, pose->matrix},
                                              u, (int)c - 1)
                              : &pose->side[u];
            for (int i = 0; i < size; i++) {
                *entry -= sides[(u + 1) * size + i] * steps[c * size + i];
            }
        }
    }
    return steps;
}

static void move_knots(ost_arena *scratch, ost_model_tree *model) {
    static const double deviation[] = {100, 4, 0.1}; // narrow, since neighbouring knots err together
    const ost_camera *first = &model->views[0].view->stated, *second = &model->views[1].view->stated;
    pose_system pose = {0};
    ost_banded matrix = {OST_POSE_COUNT, OST_POSE_COUNT - 1, pose.matrix};
    for (int u = 0; u < OST_POSE_COUNT; u++) {
        double nudged[OST_POSE_COUNT], loose = u == OST_POSE_DEPTH && (model->views[0].view->is_calibrated ||
                                                                       model->views[1].view->is_calibrated)
                                                   ? 10
                                                   : 1;
        for (int i = 0; i < OST_POSE_COUNT; i++) {
            nudged[i] = model->pose[i] + (i == u);
        }
        pose.nudged[u] = ost_camera_corrected(first, second, nudged);
        *ost_banded_at(&matrix, u, u) = 1 / ost_square(loose * deviation[u]);
        pose.side[u] = -model->pose[u] / ost_square(loose * deviation[u]);
    }
    double **steps = OST_NEW(scratch, double *, model->limb_count);
    for (int l = 0; l < model->limb_count && !scratch->failed; l++) {
        steps[l] = solve_limb(scratch, model, &model->limbs[l], &pose);
    }
    if (scratch->failed) {
        return;
    }
    ost_banded_factor(&matrix);
    ost_banded_solve(&matrix, pose.side);
    for (int u = 0; u < OST_POSE_COUNT; u++) {
        pose.side[u] = model->view_count > 2 ? 0 : pose.side[u]; // further views were placed by this pose
        model->pose[u] += pose.side[u];
    }
    model->views[1].view->camera = ost_camera_corrected(first, second, model->pose);
    for (int l = 0; l < model->limb_count; l++) {
        for (int i = 0, size = 3 * model->limbs[l].count; i < size; i++) {
            for (int c = 0; c < COLUMNS; c++) {
                model->limbs[l].at[i / 3].position.axis[i % 3] +=
                    steps[l][c * size + i] * (c ? -pose.side[c - 1] : 1);
            }
        }
    }
}

// From 0 to 1: how clearly another view shows the vessel narrower.
static double contested(const ost_model_tree *model, const ost_knot *knot, const ost_sight *sight) {
    double most = 0;
    for (const ost_sight *other = knot->in; other < knot->in + model->view_count; other++) {
        double variance = 1 / (other->radius_weight + 1e-9) + 1 / (sight->radius_weight + 1e-9);
        most = ost_max(most, (sight->radius_mm - other->radius_mm) / sqrt(variance) - 1);
    }
    return ost_min(most, 1);
}

// The penalty grows only in proportion to the bend of the profile, so it flattens noise and spares a throat.
static void fit_radii(ost_arena *scratch, const ost_model_tree *model, const ost_limb *limb) {
    for (int round = 0; round < 4; round++) {
        ost_banded normal = {limb->count, 2, OST_NEW(scratch, double, 3 * limb->count)};
        double *radii = OST_NEW(scratch, double, limb->count);
        if (scratch->failed) {
            return;
        }
        for (int k = 0; k < limb->count; k++) {
            const ost_knot *knot = &limb->at[k];
            double weight = 0.01;
            radii[k] = weight * knot->radius;
            for (const ost_sight *sight = knot->in; sight < knot->in + model->view_count; sight++) {
                double excess =
                    sight->radius_mm - knot->radius; // a vessel that is not in the tree can only add
                double share = sight->radius_weight /
                               (1 + (excess > 0 ? ost_square(excess / (0.03 + 0.04 * knot->radius)) *
                                                      contested(model, knot, sight)
                                                : 0));
                weight += share;
                radii[k] += share * sight->radius_mm;
            }
            *ost_banded_at(&normal, k, k) += weight;
            if (k >= 1) {
                ost_banded_add(&normal, k - 1, 1, first_difference, 2, weight > 1 ? 20 : 2000);
            }
            if (k >= 2) {
                bool is_at_ostium = limb->at[ost_max_int(k - 8, 0)].is_catheter !=
                                    limb->at[ost_min_int(k + 8, limb->count - 1)].is_catheter;
                double bend = round ? knot[-2].radius - 2 * knot[-1].radius + knot->radius : 0.03;
                ost_banded_add(&normal, k - 2, 1, second_difference, 3,
                               (is_at_ostium ? 30 : 150) / hypot(bend, 0.003));
            }
        }
        ost_banded_factor(&normal);
        ost_banded_solve(&normal, radii);
        for (int k = 0; k < limb->count; k++) {
            limb->at[k].radius = ost_clamp(radii[k], 0.12, 4);
        }
    }
}

static double faded_by(const ost_fitted_view *fitted, const ost_sight *sight) {
    return fitted->fading * (sight->behind + OWN_SHARE * sight->depth);
}

static void even_out(ost_arena *scratch, const ost_fitted_view *fitted, const ost_limb *limb, int view) {
    ost_vec3 *slips = OST_NEW(scratch, ost_vec3, limb->count);
    for (int k = 0; slips && k < limb->count; k++) {
        const ost_sight *sight = &limb->at[k].in[view];
        ost_vec3 off = v3_sub(sight->centre, ost_project(&fitted->view->camera, limb->at[k].position));
        slips[k] = v3_scale(sight->across, v3_dot(off, sight->across));
    }
    for (int k = 0, reach = (int)(2 * DENSITY_REACH_MM / OST_KNOT_STEP_MM); slips && k < limb->count; k++) {
        ost_sight *sight = &limb->at[k].in[view];
        double old = log(sight->density), density_weight = 100, sum = density_weight * log(fitted->density),
               slip_weight = 5;
        sight->slip = v3(0, 0, 0);
        for (int n = ost_max_int(k - reach, 0); n <= ost_min_int(k + reach, limb->count - 1); n++) {
            const ost_sight *near = &limb->at[n].in[view];
            double mm = (n - k) * OST_KNOT_STEP_MM,
                   weight = limb->at[n].is_catheter == limb->at[k].is_catheter ? near->density_weight : 0;
            weight *= ost_square(1 - ost_square(mm / (2 * DENSITY_REACH_MM))) /
                      (1 + ost_square((near->log_density - old) / 0.4));
            density_weight += weight;
            sum += weight * (near->log_density + faded_by(fitted, near));
            weight = near->centre_weight * ost_square(ost_max(1 - ost_square(mm / (2 * SLIP_REACH_MM)), 0));
            slip_weight += weight;
            sight->slip = v3_step(sight->slip, slips[n], weight);
        }
        sight->density = exp(sum / density_weight - faded_by(fitted, sight));
        sight->slip = v3_scale(sight->slip, 1 / slip_weight);
    }
}

// The fading is read from the background alone, since a vessel's own depth goes with its filling.
static void find_usual_density(ost_model_tree *model, int view) {
    ost_fitted_view *fitted = &model->views[view];
    double n = 1, x = 0, y = log(fitted->density), xx = 0, xy = 0, depth = 0;
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        for (const ost_knot *knot = limb->at; knot < limb->at + limb->count; knot++) {
            const ost_sight *sight = &knot->in[view];
            double weight = knot->is_catheter ? 0 : sight->density_weight;
            n += weight, x += weight * sight->behind, y += weight * sight->log_density;
            xx += weight * sight->behind * sight->behind, xy += weight * sight->behind * sight->log_density;
            depth += weight * sight->depth;
        }
    }
    fitted->fading = ost_clamp((x * y / n - xy) / (xx - x * x / n + n * ost_square(0.02)), 0, 1.2);
    fitted->density = exp((y + fitted->fading * (x + OWN_SHARE * depth)) / n);
}

ost_status ost_model_fit(ost_run *run, ost_model_tree *model, int rounds) {
    for (int round = 0; round < rounds; round++) {
        OST_SCRATCH(scratch);
        bool is_whole = true;
#pragma omp parallel for reduction(&& : is_whole) num_threads(ost_run_threads(run))
        for (int v = 0; v < model->view_count; v++) {
            is_whole = ost_model_measure(model, v, round & 1) && is_whole;
            find_usual_density(model, v);
        }
        scratch->failed = !is_whole;
        move_knots(scratch, model);
        for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
            fit_radii(scratch, model, limb);
            for (int v = 0; v < model->view_count; v++) {
                even_out(scratch, &model->views[v], limb, v);
            }
        }
        ost_model_relay(model);
        OST_CHECK_MEMORY(scratch, run->error);
        OST_CHECK_MEMORY(model->arena, run->error);
        OST_TRY(ost_run_progress(run, "fitting", (double)round / rounds));
    }
    return OST_OK;
}
