#include "imaging/ct/patch.h"

#include <string.h>

#define DARKEST_HU (-150.0) // lung counts as fat, which is all that can touch an artery

enum { ROW = OST_CT_PATCH_SIDE + 1 }; // a whole number of vectors

typedef float square[OST_CT_PATCH_SIDE][ROW];

static void transpose(square values, int side) {
    for (int j = 1; j < side; j++) {
        for (int i = 0; i < j; i++) {
            float swapped = values[j][i];
            values[j][i] = values[i][j];
            values[i][j] = swapped;
        }
    }
}

// Adds `variance`, in steps squared, along the columns.
static void blur_columns(square values, int side, double variance) {
    int passes = (int)ceil(variance / 0.45);
    for (int pass = 0; pass < passes; pass++) {
        float share = (float)(variance / passes / 2), before[ROW];
        memcpy(before, values[0], sizeof before);
        for (int j = 0; j < side; j++) {
            const float *after = values[ost_min_int(j + 1, side - 1)];
#pragma omp simd
            for (int i = 0; i < ROW; i++) {
                float here = values[j][i];
                values[j][i] = here + share * (before[i] + after[i] - 2 * here);
                before[i] = here;
            }
        }
    }
}

static void blur(square values, int side, double along_u, double along_v) {
    blur_columns(values, side, along_v);
    transpose(values, side);
    blur_columns(values, side, along_u);
    transpose(values, side);
}

// Solves seen = (1 + k) plain - k blurred(plain), which leaves the Gaussian that the model expects.
static void undo_ringing(square values, int side, float ringing, double along_u, double along_v) {
    square seen;
    memcpy(seen, values, sizeof seen);
    for (int round = 0; round < 2; round++) {
        blur(values, side, along_u, along_v);
        for (int j = 0; j < side; j++) {
            for (int i = 0; i < ROW; i++) {
                values[j][i] = (seen[j][i] + ringing * values[j][i]) / (1 + ringing);
            }
        }
    }
}

static void hide_ball(ost_ct_patch *patch, ost_vec3 offset, double radius, double blur_mm) {
    float x = (float)v3_dot(offset, patch->u), y = (float)v3_dot(offset, patch->v);
    float off_plane = (float)ost_max(v3_dot(offset, offset) - x * x - y * y, 0);
    float clear = (float)(radius + 0.7 * blur_mm), per_mm = (float)(1 / (1.5 * blur_mm));
#pragma omp simd
    for (int i = 0; i < patch->count; i++) {
        float dx = patch->x[i] - x, dy = patch->y[i] - y;
        float weight = (sqrtf(dx * dx + dy * dy + off_plane) - clear) * per_mm;
        weight = weight > 0 ? weight : 0;
        patch->weight[i] = weight < patch->weight[i] ? weight : patch->weight[i];
    }
}

static void hide_others(const ost_ct_vessels *vessels, const ost_ct_branch *own,
                        const ost_ct_station *station, ost_ct_patch *patch) {
    double blur_mm = ost_max(patch->blur_mm[0], patch->blur_mm[1]);
    for (const ost_ct_branch *other = vessels->branches; other < vessels->branches + vessels->count;
         other++) {
        for (int s = 0; other != own && s < other->count; s++) {
            const ost_ct_station *ball = &other->stations[s];
            ost_vec3 offset = v3_sub(ball->centre, station->centre);
            double distance = v3_length(offset), reach = ball->radius + 2.2 * blur_mm;
            if (distance > patch->radius + 12) {
                s += 8;
            } else if (distance < patch->radius + reach && fabs(v3_dot(offset, station->tangent)) < reach &&
                       (other < own || v3_length(v3_cross(offset, station->tangent)) + ball->radius >
                                           station->radius + 0.2)) {
                // A branch that has hardly left the lumen must not hide all of the wall.
                bool is_within = other > own && distance < 0.8 * station->radius;
                if (!is_within) {
                    hide_ball(patch, offset, ball->radius, blur_mm);
                }
            }
        }
    }
}

void ost_ct_patch_cut(const ost_ct_scan *scan, const ost_ct_vessels *vessels, const ost_ct_branch *own,
                      const ost_ct_station *station, bool is_even, ost_ct_patch *patch) {
    ost_vec3 level = v3_cross(scan->slice_normal, station->tangent);
    patch->u = v3_length(level) > 1e-3 ? v3_unit(level) : v3_perpendicular(station->tangent);
    patch->v = v3_cross(station->tangent, patch->u);
    double *blur_mm = patch->blur_mm, tilt = ost_square(v3_dot(patch->v, scan->slice_normal));
    blur_mm[0] = scan->blur_mm[0];
    blur_mm[1] = sqrt((1 - tilt) * ost_square(scan->blur_mm[0]) + tilt * ost_square(scan->blur_mm[1]));
    double widest = ost_max(blur_mm[0], blur_mm[1]), finest = ost_min(blur_mm[0], blur_mm[1]);
    patch->radius = 1.1 * station->radius + ost_max(1.6, 3.2 * widest);
    int reach = (int)ost_clamp(ceil(patch->radius / (0.9 * finest)), 6, OST_CT_PATCH_REACH),
        side = 2 * reach + 1;
    patch->step = patch->radius / reach;

    ost_vec3 middle = ost_ct_scan_index(scan, station->centre);
    ost_vec3 across =
        v3_sub(ost_ct_scan_index(scan, v3_step(station->centre, patch->u, patch->step)), middle);
    ost_vec3 up = v3_sub(ost_ct_scan_index(scan, v3_step(station->centre, patch->v, patch->step)), middle);
    square values = {0};
    int rim = 0, lung = 0;
    for (int n = 0; n < side * side; n++) {
        int i = n % side - reach, j = n / side - reach;
        ost_vec3 at = v3_step(v3_step(middle, across, i), up, j);
        float value = ost_image_at(scan->image, (float)at.x, (float)at.y, (float)at.z);
        values[j + reach][i + reach] = (float)ost_max(value, DARKEST_HU - 2 * scan->noise);
        rim += i * i + j * j >= reach * reach;
        lung += i * i + j * j >= reach * reach && value < OST_CT_LUNG_HU;
    }
    patch->lung_share = (double)lung / rim;
    const double per_step = 1 / ost_square(patch->step), halo = 2.6 * ost_square(blur_mm[0]) * per_step;
    if (scan->ringing > 0) {
        undo_ringing(values, side, (float)scan->ringing, halo, halo * (1 - tilt));
    }
    if (is_even) {
        blur(values, side, (widest * widest - ost_square(blur_mm[0])) * per_step,
             (widest * widest - ost_square(blur_mm[1])) * per_step);
        blur_mm[0] = blur_mm[1] = widest;
    }
    bool is_cut = ost_ct_scan_margin(scan, station->centre) < patch->radius;
    patch->count = 0;
    for (int n = 0; n < side * side; n++) {
        int i = n % side - reach, j = n / side - reach, p = patch->count;
        double x = i * patch->step, y = j * patch->step;
        if (i * i + j * j <= reach * (reach + 1) &&
            !(is_cut &&
              ost_ct_scan_margin(scan, v3_step(v3_step(station->centre, patch->u, x), patch->v, y)) < 0)) {
            patch->x[p] = (float)x;
            patch->y[p] = (float)y;
            patch->value[p] = values[j + reach][i + reach];
            patch->weight[patch->count++] = 1;
        }
    }
    hide_others(vessels, own, station, patch);
}
