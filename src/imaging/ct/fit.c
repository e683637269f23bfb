// A section is three nested tissues under the scan's blur, and a few bright spots:
//     image = B (1 - p) + W (p - f) + L f + spots
// f is the blurred lumen, a slightly oval disc of blood at level L. p is the blurred outline of the wall and
// its plaque, at level W. B is what surrounds the vessel, and varies around it. A spot is calcium with its
// bloom, or a neighbouring vein or chamber. Levenberg-Marquardt finds the likeliest values under weak priors.
#include "imaging/ct/fit.h"

#include "base/sort.h"

#include <string.h>

#define WALL_HU 55.0 // fibrous and fatty plaque lie between 0 and 110
#define WALL_SPREAD_HU 25.0
#define MODEL_ERROR 0.025 // of the blood's level: what the model cannot follow even without noise

enum { X, Y, RADIUS, OVAL_X, OVAL_XY, LEVEL, PLAQUE_X, PLAQUE_Y, PLAQUE, WALL, AROUND };
enum { AROUND_TERMS = 5, EXTRA = AROUND + AROUND_TERMS }; // from here on, the blur or the spots
enum { BLUR_U = EXTRA, BLUR_V };
enum { SPOT_X, SPOT_Y, SPOT_PEAK, SPOT_WIDTH, SPOT_TERMS, MOST_SPOTS = 3 };
enum { MOST_TERMS = EXTRA + MOST_SPOTS * SPOT_TERMS };

typedef float samples[OST_CT_PATCH_SIZE];

typedef struct model {
    int count, spot_count;
    double value[MOST_TERMS], prior[MOST_TERMS], spread[MOST_TERMS];
    double cost; // twice the negative log posterior
} model;

typedef struct problem {
    const ost_ct_scan *scan;
    const ost_ct_discs *discs;
    const ost_ct_patch *patch;
    bool has_free_blur;
    double noise;     // of a sample
    double precision; // of a sample, less for the noise that it shares with its neighbours
    samples around[AROUND_TERMS], residual, weight, slope[MOST_TERMS];
    double normal[MOST_TERMS][MOST_TERMS], gradient[MOST_TERMS];
} problem;

static void predict_tissues(problem *fit, const model *now) {
    const ost_ct_patch *patch = fit->patch;
    float p[MOST_TERMS] = {0};
    for (int t = 0; t < now->count; t++) {
        p[t] = (float)now->value[t];
    }
    float blur_u = fit->has_free_blur ? p[BLUR_U] : (float)patch->blur_mm[0];
    float blur_v = fit->has_free_blur ? p[BLUR_V] : blur_u, per_blur = 2 / (blur_u + blur_v);
    float outline = p[RADIUS] + p[PLAQUE], bend = p[RADIUS] * per_blur * per_blur;
    ost_ct_disc lumen, plaque;
    ost_ct_disc_of(fit->discs, p[RADIUS] * per_blur, &lumen);
    ost_ct_disc_of(fit->discs, outline * per_blur, &plaque);
    samples out_x, out_y, past_lumen, past_plaque, sharpness, outside, plaque_x, plaque_y;
#pragma omp simd
    for (int i = 0; i < patch->count; i++) {
        float x = patch->x[i] - p[X], y = patch->y[i] - p[Y], distance = sqrtf(x * x + y * y + 1e-6F);
        float c = out_x[i] = x / distance, s = out_y[i] = y / distance, z = distance * bend;
        float shown = z * z / (z * z + 2 * z + 6); // I2 / I0: the blur hides ovality near the axis
        fit->slope[OVAL_X][i] = shown * (c * c - s * s);
        fit->slope[OVAL_XY][i] = shown * 2 * c * s;
        float bulge = p[OVAL_X] * fit->slope[OVAL_X][i] + p[OVAL_XY] * fit->slope[OVAL_XY][i];
        sharpness[i] = 1 / (blur_u + (blur_v - blur_u) * s * s);
        past_lumen[i] = (distance - p[RADIUS] - bulge) * sharpness[i];
        x -= p[PLAQUE_X];
        y -= p[PLAQUE_Y];
        distance = sqrtf(x * x + y * y + 1e-6F);
        plaque_x[i] = x / distance;
        plaque_y[i] = y / distance;
        past_plaque[i] = (distance - outline - bulge) * sharpness[i];
        outside[i] = p[AROUND] + p[AROUND + 1] * fit->around[1][i] + p[AROUND + 2] * fit->around[2][i] +
                     p[AROUND + 3] * fit->around[3][i] + p[AROUND + 4] * fit->around[4][i];
    }
    for (int i = 0; i < patch->count; i++) {
        ost_ct_disc_value f = ost_ct_disc_at(&lumen, past_lumen[i]),
                          w = ost_ct_disc_at(&plaque, past_plaque[i]);
        float inner = p[LEVEL] - p[WALL], outer = p[WALL] - outside[i];
        float f_edge = -inner * f.by_distance * sharpness[i], w_edge = -outer * w.by_distance * sharpness[i];
        fit->residual[i] = patch->value[i] - (outside[i] + outer * w.share + inner * f.share);
        fit->slope[PLAQUE_X][i] = w_edge * plaque_x[i];
        fit->slope[PLAQUE_Y][i] = w_edge * plaque_y[i];
        fit->slope[X][i] = f_edge * out_x[i] + w_edge * plaque_x[i];
        fit->slope[Y][i] = f_edge * out_y[i] + w_edge * plaque_y[i];
        fit->slope[PLAQUE][i] = outer * w.by_radius * sharpness[i];
        fit->slope[RADIUS][i] = (inner * f.by_radius + outer * w.by_radius) * sharpness[i];
        fit->slope[OVAL_X][i] *= f_edge + w_edge;
        fit->slope[OVAL_XY][i] *= f_edge + w_edge;
        fit->slope[LEVEL][i] = f.share;
        fit->slope[WALL][i] = w.share - f.share;
        fit->slope[AROUND][i] = 1 - w.share;
        fit->slope[BLUR_U][i] = f_edge * past_lumen[i] + w_edge * past_plaque[i];
    }
    for (int t = 1; t < AROUND_TERMS; t++) {
        for (int i = 0; i < patch->count; i++) {
            fit->slope[AROUND + t][i] = fit->slope[AROUND][i] * fit->around[t][i];
        }
    }
    for (int i = 0; fit->has_free_blur && i < patch->count; i++) {
        fit->slope[BLUR_V][i] = fit->slope[BLUR_U][i] * out_y[i] * out_y[i];
        fit->slope[BLUR_U][i] *= out_x[i] * out_x[i];
    }
}

// A spot is a blurred disc too, so that it can be a grain of calcium or the side of a chamber.
static void predict_spot(problem *fit, const double *spot, samples *slope) {
    const ost_ct_patch *patch = fit->patch;
    float sharpness = (float)(1 / patch->blur_mm[0]), peak = (float)spot[SPOT_PEAK];
    ost_ct_disc disc;
    ost_ct_disc_of(fit->discs, spot[SPOT_WIDTH] * sharpness, &disc);
    // The peak as it shows is the unknown, since a grain's size and density trade against each other.
    double core = exp(-0.5 * ost_square(spot[SPOT_WIDTH] * sharpness));
    float gain = (float)(1 / (1 - core)), fade = (float)(gain * core * spot[SPOT_WIDTH] * sharpness);
    for (int i = 0; i < patch->count; i++) {
        float x = patch->x[i] - (float)spot[SPOT_X], y = patch->y[i] - (float)spot[SPOT_Y];
        float distance = sqrtf(x * x + y * y + 1e-6F);
        ost_ct_disc_value shape = ost_ct_disc_at(&disc, (distance - (float)spot[SPOT_WIDTH]) * sharpness);
        float edge = -peak * gain * shape.by_distance * sharpness / distance;
        fit->residual[i] -= peak * gain * shape.share;
        slope[SPOT_X][i] = edge * x;
        slope[SPOT_Y][i] = edge * y;
        slope[SPOT_PEAK][i] = gain * shape.share;
        slope[SPOT_WIDTH][i] = peak * gain * sharpness * (shape.by_radius - fade * shape.share);
    }
}

// Huber's loss, so that what the model lacks does not drag the wall.
static void evaluate(problem *fit, model *now) {
    predict_tissues(fit, now);
    for (int s = 0; s < now->spot_count; s++) {
        predict_spot(fit, now->value + EXTRA + s * SPOT_TERMS, fit->slope + EXTRA + s * SPOT_TERMS);
    }
    float knee = (float)(1.5 * fit->noise), sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < fit->patch->count; i++) {
        float size = fabsf(fit->residual[i]), within = size < knee ? size : knee;
        sum += fit->patch->weight[i] * within * (2 * size - within);
        fit->weight[i] = fit->patch->weight[i] * knee / (size > knee ? size : knee);
    }
    now->cost = sum * fit->precision;
    for (int t = 0; t < now->count; t++) {
        now->cost += ost_square((now->value[t] - now->prior[t]) / now->spread[t]);
    }
}

static float dot(const float *a, const float *b, int count) {
    float sum = 0;
#pragma omp simd simdlen(16) reduction(+ : sum)
    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static void linearise(problem *fit, const model *now) {
    const int count = fit->patch->count;
    for (int t = 0; t < now->count; t++) {
        samples weighted;
        for (int i = 0; i < count; i++) {
            weighted[i] = fit->weight[i] * fit->slope[t][i];
        }
        for (int u = 0; u <= t; u++) {
            fit->normal[t][u] = fit->precision * dot(weighted, fit->slope[u], count);
        }
        double stiffness = 1 / ost_square(now->spread[t]);
        fit->normal[t][t] += stiffness;
        fit->gradient[t] = fit->precision * dot(weighted, fit->residual, count) +
                           stiffness * (now->prior[t] - now->value[t]);
    }
}

// By Cholesky's method, with the diagonal raised by `damping` of itself.
static void solve(const problem *fit, int count, double damping, double *x) {
    double lower[MOST_TERMS][MOST_TERMS];
    for (int t = 0; t < count; t++) {
        for (int u = 0; u <= t; u++) {
            double sum = fit->normal[t][u] * (u == t ? 1 + damping : 1);
            for (int k = 0; k < u; k++) {
                sum -= lower[t][k] * lower[u][k];
            }
            lower[t][u] = u == t ? sqrt(ost_max(sum, 1e-7 * fit->normal[t][t])) : sum / lower[u][u];
            x[t] = u == t ? x[t] / lower[t][t] : x[t] - lower[t][u] * x[u];
        }
    }
    for (int t = count - 1; t >= 0; t--) {
        x[t] /= lower[t][t];
        for (int u = 0; u < t; u++) {
            x[u] -= lower[t][u] * x[t];
        }
    }
}

// The plaque holds the lumen, and spots lie outside that.
static void constrain(const problem *fit, model *now) {
    double *p = now->value, blur_mm = fit->patch->blur_mm[0];
    p[RADIUS] = ost_clamp(p[RADIUS], 0.1, fit->patch->radius);
    p[PLAQUE] = ost_max(p[PLAQUE], -0.1);
    double fits = ost_min(1, (p[PLAQUE] + 0.2) / ost_max(hypot(p[PLAQUE_X], p[PLAQUE_Y]), 1e-9));
    p[PLAQUE_X] *= fits;
    p[PLAQUE_Y] *= fits;
    for (int t = BLUR_U; fit->has_free_blur && t <= BLUR_V; t++) {
        p[t] = ost_clamp(p[t], 0.4 * now->prior[t], 3 * now->prior[t]);
    }
    for (double *spot = p + EXTRA; spot < p + EXTRA + now->spot_count * SPOT_TERMS; spot += SPOT_TERMS) {
        spot[SPOT_PEAK] = ost_max(spot[SPOT_PEAK], 0);
        spot[SPOT_WIDTH] = ost_max(spot[SPOT_WIDTH], 0.5 * blur_mm);
        double x = spot[SPOT_X] - p[X], y = spot[SPOT_Y] - p[Y];
        double push = ost_max((p[RADIUS] + 0.5 * spot[SPOT_WIDTH]) / ost_max(hypot(x, y), 1e-6) - 1, 0);
        spot[SPOT_X] += push * x;
        spot[SPOT_Y] += push * y;
    }
}

// Leaves the problem evaluated at the result.
static void descend(problem *fit, model *now, int most_steps) {
    double damping = 1e-3;
    constrain(fit, now);
    evaluate(fit, now);
    bool is_current = true;
    for (int step = 0; step < most_steps && damping < 50; step++) {
        if (is_current) {
            linearise(fit, now);
        }
        model tried = *now;
        double change[MOST_TERMS];
        memcpy(change, fit->gradient, now->count * sizeof *change);
        solve(fit, now->count, damping, change);
        for (int t = 0; t < now->count; t++) {
            tried.value[t] += change[t];
        }
        constrain(fit, &tried);
        evaluate(fit, &tried);
        double gain = now->cost - tried.cost;
        is_current = gain > 0;
        *now = is_current ? tried : *now;
        damping = is_current ? damping / 4 : damping * 10 + 0.01;
        if (fabs(gain) < 0.03 + 0.002 * now->cost) {
            break;
        }
    }
    if (!is_current) {
        evaluate(fit, now);
    }
}

static void expect(model *start, int term, double value, double spread) {
    start->value[term] = start->prior[term] = value;
    start->spread[term] = spread;
    start->count = ost_max_int(start->count, term + 1);
}

static double rim_level(const ost_ct_patch *patch) {
    double values[OST_CT_PATCH_SIZE] = {0};
    int count = 0;
    for (int i = 0; i < patch->count; i += 2) {
        if (patch->x[i] * patch->x[i] + patch->y[i] * patch->y[i] > ost_square(0.8 * patch->radius)) {
            values[count++] = patch->value[i];
        }
    }
    return ost_quantile(values, ost_max_int(count, 1), 0.4);
}

static model first_guess(const problem *fit, const ost_ct_station *station, ost_ct_fit_purpose purpose) {
    const ost_ct_patch *patch = fit->patch;
    double level = station->level, radius = station->radius, rim = rim_level(patch);
    bool is_polish = purpose == OST_CT_FIT_POLISH, has_wall = fit->scan->is_hounsfield;
    model start = {0};
    expect(&start, X, 0, is_polish ? 0.2 + 0.05 * radius : 0.4 + 0.2 * radius);
    expect(&start, Y, 0, start.spread[X]);
    expect(&start, RADIUS, radius, 0.5 + 0.5 * radius);
    double oval_spread = (is_polish ? 0.05 : 0.1) * radius;
    expect(&start, OVAL_X, ost_ct_oval_between(&station->oval, patch->u, patch->u), oval_spread);
    expect(&start, OVAL_XY, ost_ct_oval_between(&station->oval, patch->u, patch->v), oval_spread);
    expect(&start, LEVEL, level, level * (purpose < OST_CT_FIT_MEASURE ? 0.3 : has_wall ? 0.015 : 0.08));
    double plaque_spread = !has_wall ? 1e-3 : (is_polish ? 0.1 : 0.4) + 0.3 * ost_max(station->plaque, 0);
    expect(&start, PLAQUE_X, v3_dot(station->plaque_offset, patch->u), plaque_spread);
    expect(&start, PLAQUE_Y, v3_dot(station->plaque_offset, patch->v), plaque_spread);
    expect(&start, PLAQUE, has_wall ? station->plaque : 0, plaque_spread);
    expect(&start, WALL, has_wall ? WALL_HU : rim, WALL_SPREAD_HU);
    expect(&start, AROUND, has_wall ? ost_min(rim, 2 * WALL_HU) : rim, 0.2 * level);
    for (int t = 1; t < AROUND_TERMS; t++) {
        expect(&start, AROUND + t, 0, has_wall ? 60 : 0.1 * level);
    }
    if (fit->has_free_blur) {
        expect(&start, BLUR_U, patch->blur_mm[0], 0.5 * patch->blur_mm[0]);
        expect(&start, BLUR_V, patch->blur_mm[1], 0.5 * patch->blur_mm[1]);
    }
    return start;
}

static void add_spot(const problem *fit, model *now, int sample, double peak) {
    int first = EXTRA + now->spot_count++ * SPOT_TERMS;
    expect(now, first + SPOT_X, fit->patch->x[sample], 2);
    expect(now, first + SPOT_Y, fit->patch->y[sample], 2);
    expect(now, first + SPOT_PEAK, peak, 2 * ost_max(peak, now->prior[LEVEL]));
    expect(now, first + SPOT_WIDTH, 0.6, 1.5);
}

static int highest(const ost_ct_patch *patch, const float *values) {
    int top = 0;
    for (int i = 1; i < patch->count; i++) {
        top = values[i] * patch->weight[i] > values[top] * patch->weight[top] ? i : top;
    }
    return top;
}

static double dense_level(const problem *fit, double level) {
    return 1.12 * level + 3 * fit->noise;
}

// Spots are added while each explains enough of what is left.
static model fit_with_spots(problem *fit, model best, int most_spots) {
    descend(fit, &best, 10);
    while (best.spot_count < most_spots) {
        int top = highest(fit->patch, fit->residual);
        double peak = fit->residual[top] * fit->patch->weight[top];
        if (peak < 3 * fit->noise + 0.08 * best.prior[LEVEL]) {
            break;
        }
        model tried = best;
        add_spot(fit, &tried, top, peak);
        descend(fit, &tried, 12);
        if (tried.cost > 0.85 * best.cost - 6) {
            evaluate(fit, &best);
            break;
        }
        best = tried;
    }
    return best;
}

// Calcium outshines the lumen and would be taken for it, so it is modelled first, and the lumen is sought
// both where it was expected and in what the calcium leaves unexplained.
static model fit_beside_calcium(problem *fit, model start, int brightest) {
    add_spot(fit, &start, brightest, fit->patch->value[brightest] - start.prior[WALL]);
    model bare = start;
    expect(&bare, LEVEL, bare.prior[WALL], 1e-3);
    expect(&bare, RADIUS, 0.1, 1e-3);
    expect(&bare, X, 3 * fit->patch->radius, 1e-3);
    bare.spread[EXTRA + SPOT_WIDTH] = 0.1;
    descend(fit, &bare, 4);
    samples near;
    for (int i = 0; i < fit->patch->count; i++) {
        near[i] = hypotf(fit->patch->x[i], fit->patch->y[i]) < start.value[RADIUS] + 1 ? fit->residual[i] : 0;
    }
    int left = highest(fit->patch, near);
    model moved = start;
    moved.value[X] = fit->patch->x[left];
    moved.value[Y] = fit->patch->y[left];
    moved.value[RADIUS] =
        ost_min(start.value[RADIUS], 0.8 * hypot(moved.value[X] - fit->patch->x[brightest],
                                                 moved.value[Y] - fit->patch->y[brightest]));
    descend(fit, &moved, 10);
    descend(fit, &start, 10);
    return moved.cost < start.cost ? moved : start;
}

static double dense_share(const problem *fit, const model *found) {
    enum { SECTORS = 8 };
    const ost_ct_patch *patch = fit->patch;
    unsigned sectors = 0;
    for (int i = 0; i < patch->count; i++) {
        double x = patch->x[i] - found->value[X], y = patch->y[i] - found->value[Y];
        if (patch->value[i] > dense_level(fit, found->prior[LEVEL]) &&
            hypot(x, y) > 0.6 * found->value[RADIUS]) {
            sectors |= 1U << (4 * (x > 0) + 2 * (y > 0) + (fabs(x) > fabs(y)));
        }
    }
    return (double)__builtin_popcount(sectors) / SECTORS;
}

static double error_of(const problem *fit, const model *found, int term) {
    double column[MOST_TERMS] = {0};
    column[term] = 1;
    solve(fit, found->count, 0, column);
    return sqrt(column[term]);
}

static ost_ct_reading report(problem *fit, const model *found, const ost_ct_station *station) {
    const ost_ct_patch *patch = fit->patch;
    const double *p = found->value;
    double squares = 0, weights = 1e-9;
    for (int i = 0; i < patch->count; i++) {
        squares += patch->weight[i] * ost_square(fit->residual[i]);
        weights += patch->weight[i];
    }
    linearise(fit, found);
    double worse = sqrt(ost_max(squares / weights / ost_square(fit->noise), 1));
    ost_ct_reading reading = {
        .is_valid = weights > 0.3 * patch->count && hypot(p[X], p[Y]) < 0.7 * patch->radius,
        .centre = v3_step(v3_step(station->centre, patch->u, p[X]), patch->v, p[Y]),
        .plaque_offset = v3_step(v3_scale(patch->u, p[PLAQUE_X]), patch->v, p[PLAQUE_Y]),
        .radius = p[RADIUS],
        .radius_error = worse * error_of(fit, found, RADIUS),
        .level = p[LEVEL],
        .level_error = worse * error_of(fit, found, LEVEL),
        .plaque = p[PLAQUE],
        .blur_mm = {p[BLUR_U], p[BLUR_V]},
        .misfit = sqrt(ost_max(squares / weights - ost_square(fit->noise), 0)) / station->level,
        .lung_share = patch->lung_share,
        .dense_share = dense_share(fit, found),
    };
    for (int e = 0; e < 6; e++) {
        const double *u = patch->u.axis, *v = patch->v.axis;
        int a = e % 3, b = e < 3 ? a : (a + 1) % 3;
        reading.oval.part[e] =
            p[OVAL_X] * (u[a] * u[b] - v[a] * v[b]) + p[OVAL_XY] * (u[a] * v[b] + v[a] * u[b]);
    }
    return reading;
}

ost_ct_reading ost_ct_section_fit(const ost_ct_scan *scan, const ost_ct_discs *discs,
                                  const ost_ct_patch *patch, const ost_ct_station *station,
                                  ost_ct_fit_purpose purpose) {
    if (patch->count < 4 * MOST_TERMS) {
        return (ost_ct_reading){0};
    }
    problem fit;
    fit.scan = scan;
    fit.discs = discs;
    fit.patch = patch;
    fit.has_free_blur = purpose == OST_CT_FIT_BLUR;
    fit.noise = hypot(0.75 * scan->noise, MODEL_ERROR * station->level); // interpolation averages some away
    fit.precision = ost_min(ost_square(patch->step / patch->blur_mm[0]) / 6, 1) / ost_square(fit.noise);
    for (int i = 0; i < patch->count; i++) {
        float x = patch->x[i], y = patch->y[i];
        float reach = sqrtf(x * x + y * y + (float)ost_square(0.4 * patch->radius));
        fit.around[1][i] = x /= reach;
        fit.around[2][i] = y /= reach;
        fit.around[3][i] = x * x - y * y;
        fit.around[4][i] = 2 * x * y;
    }
    model start = first_guess(&fit, station, purpose);
    int brightest = highest(patch, patch->value);
    if (!fit.has_free_blur && scan->is_hounsfield &&
        patch->value[brightest] > dense_level(&fit, station->level)) {
        start = fit_beside_calcium(&fit, start, brightest);
    }
    model found = fit_with_spots(&fit, start,
                                 fit.has_free_blur              ? 0
                                 : purpose == OST_CT_FIT_SURVEY ? 2
                                                                : MOST_SPOTS);
    return report(&fit, &found, station);
}
