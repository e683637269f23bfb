// Measures each knot in one frame, with the shadow of the rest of the tree taken away. So overlaps, junctions
// and bends bias nothing once the tree fits. The density is known from the vessel nearby, which lets the
// darkness of a throat give its size where its edges are too close to tell apart.
#include "base/sort.h"
#include "imaging/angio/model.h"
#include "imaging/angio/profile.h"
#include "imaging/angio/shadow.h"

#define USUAL_BLUR_MM 0.25
#define SAMPLING_BLUR 0.41 // pixels, of bilinear interpolation
#define LEAST_SINE 0.3     // of the angle to the rays; a vessel nearer to end-on is a blob
#define DENSITY_LEEWAY 0.06
#define MARGIN_MM 1.5        // of background on each side
#define FAINT_RADIUS_MM 0.45 // the centre of anything thinner may be noise
#define BLUR_STEP 1.25

typedef struct frame {
    const ost_model_tree *model;
    ost_fitted_view *fitted;
    int view;
    ost_plane shadow, rest; // of the tree, and the attenuation without it
    ost_chords chords[3];   // with the present blur, with less and with more
    double misfits[3];
    int count;
    double *noises;
} frame;

static ost_ball ball_of(const ost_knot *knot, int view) {
    return (ost_ball){knot->position, knot->radius, knot->in[view].density, knot->in[view].slip};
}

static void cast(ost_arena *scratch, frame *work) {
    const ost_plane *attenuation = &work->fitted->view->attenuation;
    ost_balls balls = {0};
    for (const ost_limb *limb = work->model->limbs; limb < work->model->limbs + work->model->limb_count;
         limb++) {
        for (int k = 1; k < limb->count; k++) {
            ost_ball from = ball_of(&limb->at[k - 1], work->view), to = ball_of(&limb->at[k], work->view);
            ost_balls_add_tube(scratch, &balls, &from, &to);
        }
    }
    work->rest = ost_shadow_cast(scratch, &balls, &work->fitted->view->camera, attenuation->width,
                                 attenuation->height);
    work->shadow = ost_plane_blur(scratch, &work->rest, work->fitted->blur);
    for (int i = 0, end = scratch->failed ? 0 : ost_plane_size(attenuation); i < end; i++) {
        work->rest.values[i] = attenuation->values[i] - work->shadow.values[i];
    }
}

// Adds the knot's own shadow back, and returns how much else lay on it, as a share of its own.
static double restore(const frame *work, ost_vec3 place, ost_vec3 across, ost_bar own, ost_cut *cut) {
    double others = 0, total = 1e-12;
    for (int x = -cut->reach; x <= cut->reach; x++) {
        double value = own.density * ost_chord(work->chords, own.radius, x);
        cut->values[x + cut->reach] += value;
        total += value;
        others += fabs((double)x) < own.radius + 2
                      ? ost_max(ost_plane_at(&work->shadow, v3_step(place, across, x)) - value, 0)
                      : 0;
    }
    return others / total;
}

static void measure_knot(frame *work, const ost_limb *limb, int k) {
    ost_knot *knot = &limb->at[k];
    ost_sight *sight = &knot->in[work->view];
    const ost_view *view = work->fitted->view;
    ost_vec3 tangent = ost_limb_tangent(limb, k), projected = ost_project(&view->camera, knot->position),
             along = v3_unit(v3_sub(ost_project(&view->camera, v3_add(knot->position, tangent)), projected));
    double scale = ost_pixels_per_mm(&view->camera, knot->position),
           sine = v3_length(v3_cross(tangent, ost_ray(&view->camera, projected)));
    *sight = (ost_sight){sight->slip, sight->density, sight->matched, v3_add(projected, sight->slip),
                         .across = ost_across(along)};
    for (int side = -1; side <= 1; side++) {
        sight->behind += ost_plane_at(&work->rest, v3_step(sight->centre, sight->across,
                                                           side * 0.7 * knot->radius * scale)) /
                         3;
    }
    sight->depth = ost_plane_at(&work->shadow, sight->centre);
    if (sine < LEAST_SINE || knot->is_inside || !ost_plane_holds(&view->attenuation, sight->centre) ||
        ost_plane_at(&view->ridges.hidden, sight->centre) > 0) {
        return;
    }
    ost_cut cut;
    ost_bar own = {0, knot->radius * scale, sight->density / (scale * sine)};
    ost_cut_take(&work->rest, sight->centre, along, 0.3 * scale * sine,
                 own.radius + MARGIN_MM * scale + work->fitted->blur, &cut);
    double overlap = restore(work, sight->centre, sight->across, own, &cut), noise = work->fitted->noise;
    ost_bar loose = {0.5 * scale, 0.4 * scale, 0.5 * own.density},
            held = {loose.offset, loose.radius, DENSITY_LEEWAY * own.density / sine};
    ost_bar_fit free = ost_bar_fit_to(&cut, work->chords, own, loose, noise, 3),
                fit = ost_bar_fit_to(&cut, work->chords, own, held, ost_max(noise, free.misfit), 3);
    double doubt = (0.012 + 0.25 * overlap * knot->radius) / (sine * sine),
           from_end = OST_KNOT_STEP_MM * ost_min(limb->parent < 0 ? k : INFINITY, limb->count - 1 - k);
    sight->centre = v3_step(sight->centre, sight->across, fit.bar.offset / (1 + overlap));
    sight->centre_weight =
        1 / (fit.variance.offset / (scale * scale) +
             ost_square(0.04 + doubt + ost_max(FAINT_RADIUS_MM - fit.bar.radius / scale, 0) * 4));
    if (from_end < 0.6 + 0.6 * knot->radius) {
        return;
    }
    sight->radius_mm = knot->radius + (fit.bar.radius / scale - knot->radius) / (1 + overlap);
    sight->radius_weight = 1 / (fit.variance.radius / (scale * scale) + doubt * doubt);
    sight->log_density = log(free.bar.density * scale * sine);
    sight->density_weight =
        1 / (free.variance.density / ost_square(own.density) + ost_square(0.04 + 2 * doubt));
    work->noises[work->count++] = free.misfit;
    for (int b = 0; work->chords[2].values && b < 3 && k % 3 == 0 && overlap < 0.1 && sine > 0.7; b++) {
        work->misfits[b] +=
            log(noise + ost_bar_fit_to(&cut, &work->chords[b], free.bar, loose, noise, 2).misfit);
    }
}

bool ost_model_measure(ost_model_tree *model, int view, bool fits_blur) {
    OST_SCRATCH(scratch);
    ost_fitted_view *fitted = &model->views[view];
    frame work = {.model = model, .fitted = fitted, .view = view};
    if (fitted->blur == 0) {
        fitted->blur = ost_max(USUAL_BLUR_MM / fitted->view->camera.pixel_mm, 0.6);
        fitted->noise = ost_square(0.15 * fitted->density);
    }
    int total = 0;
    for (int l = 0; l < model->limb_count; l++) {
        total += model->limbs[l].count;
    }
    work.noises = OST_NEW(scratch, double, total);
    double blur = hypot(fitted->blur, SAMPLING_BLUR);
    for (int b = 0; b < (fits_blur ? 3 : 1); b++) {
        work.chords[b] = ost_chords_make(scratch, blur * (b == 0 ? 1 : b == 1 ? 1 / BLUR_STEP : BLUR_STEP));
    }
    cast(scratch, &work);
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count && !scratch->failed;
         limb++) {
        for (int k = 0; k < limb->count; k++) {
            measure_knot(&work, limb, k);
        }
    }
    if (work.count > 0) {
        fitted->noise =
            ost_max(ost_quantile(work.noises, work.count, 0.5), ost_square(0.01 * fitted->density));
    }
    const double *misfit = work.misfits;
    blur *= pow(BLUR_STEP,
                ost_clamp((misfit[1] - misfit[2]) / 2 / ost_max(misfit[1] + misfit[2] - 2 * misfit[0], 1e-9),
                          -1.5, 1.5));
    fitted->blur = sqrt(ost_clamp(blur * blur - SAMPLING_BLUR * SAMPLING_BLUR, 0.1, 9));
    return !scratch->failed;
}
