#include "imaging/angio/profile.h"

#include "base/banded.h"
#include "imaging/angio/camera.h"

#define LEAST_RADIUS 0.3
enum { FINE = 4 }; // table entries to a pixel
enum { OFFSET, RADIUS, DENSITY, LEVEL, SLOPE, UNKNOWNS };

// Of a circle, between its centre line and x.
static double area_to(double radius, double x) {
    x = ost_clamp(x, -radius, radius);
    return radius > 0 ? x * sqrt(radius * radius - x * x) + radius * radius * asin(x / radius) : 0;
}

ost_chords ost_chords_make(ost_arena *arena, double blur) {
    enum { LONGEST = FINE * OST_PROFILE_REACH, MOST_TAPS = 12 * FINE };
    ost_chords chords = ost_plane_new(arena, LONGEST, FINE * OST_WIDEST_RADIUS + 2);
    int reach = ost_min_int((int)ceil(3.5 * FINE * blur), MOST_TAPS);
    float weight[2 * MOST_TAPS + 1] = {0}, total = 0;
    for (int k = -reach; k <= reach; k++) {
        total += weight[k + reach] = (float)exp(-ost_square(k / (FINE * blur)) / 2);
    }
    for (int r = 1; r < chords.height && !arena->failed; r++) {
        float sharp[LONGEST + 2 * MOST_TAPS] = {0}, *row = chords.values + (ptrdiff_t)r * LONGEST;
        for (int x = -reach; x <= r; x++) {
            sharp[x + reach] = (float)((area_to(r, x + 0.5) - area_to(r, x - 0.5)) / FINE) / total;
        }
        for (int k = 0; k <= 2 * reach; k++) {
            for (int x = 0; x < LONGEST - 2; x++) {
                row[x] += weight[k] * sharp[x + k];
            }
        }
    }
    return chords;
}

double ost_chord(const ost_chords *chords, double radius, double distance) {
    return ost_plane_at(chords, v3(FINE * fabs(distance), FINE * radius, 0));
}

void ost_cut_take(const ost_plane *plane, ost_vec3 place, ost_vec3 along, double apart, double reach,
                  ost_cut *cut) {
    cut->reach = (int)ost_clamp(ceil(reach), 4, OST_PROFILE_REACH);
    for (int x = -cut->reach; x <= cut->reach; x++) {
        ost_vec3 at = v3_step(place, ost_across(along), x);
        cut->values[x + cut->reach] =
            (ost_plane_at(plane, v3_step(at, along, -apart)) + ost_plane_at(plane, at) +
             ost_plane_at(plane, v3_step(at, along, apart))) /
            3;
    }
}

// Sums the normal equations of one Gauss-Newton step, and returns the sum of squares that it starts from.
static double linearise(const ost_cut *cut, const ost_chords *chords, const double *now,
                        const ost_banded *normal, double *step) {
    const double h = 1.0 / FINE;
    double squares = 0;
    for (int i = -cut->reach; i <= cut->reach; i++) {
        double x = i - now[OFFSET], chord = ost_chord(chords, now[RADIUS], x);
        double terms[] = {
            now[DENSITY] * (ost_chord(chords, now[RADIUS], x - h) - ost_chord(chords, now[RADIUS], x + h)) /
                (2 * h),
            now[DENSITY] * (ost_chord(chords, now[RADIUS] + h, x) - ost_chord(chords, now[RADIUS] - h, x)) /
                (2 * h),
            chord, 1, i};
        double left = cut->values[i + cut->reach] - now[DENSITY] * chord - now[LEVEL] - now[SLOPE] * i;
        squares += left * left;
        ost_banded_add(normal, 0, 1, terms, UNKNOWNS, 1);
        for (int u = 0; u < UNKNOWNS; u++) {
            step[u] += terms[u] * left;
        }
    }
    return squares;
}

ost_bar_fit ost_bar_fit_to(const ost_cut *cut, const ost_chords *chords, ost_bar expected, ost_bar leeway,
                           double noise, int steps) {
    const double prior[] = {expected.offset, expected.radius, expected.density},
                 deviation[] = {leeway.offset, leeway.radius, leeway.density};
    double now[UNKNOWNS] = {expected.offset, ost_clamp(expected.radius, LEAST_RADIUS, OST_WIDEST_RADIUS),
                            expected.density, (cut->values[0] + cut->values[2 * (ptrdiff_t)cut->reach]) / 2};
    double variance[LEVEL] = {0}, misfit = 0;
    for (int round = 0; round < steps; round++) {
        double entries[UNKNOWNS * UNKNOWNS] = {0}, step[UNKNOWNS] = {0}, slope[UNKNOWNS];
        ost_banded normal = {UNKNOWNS, UNKNOWNS - 1, entries};
        misfit = linearise(cut, chords, now, &normal, step);
        for (int u = 0; u < UNKNOWNS; u++) {
            double pull = u < LEVEL ? noise / ost_square(deviation[u]) : 0;
            *ost_banded_at(&normal, u, u) += pull;
            slope[u] = step[u] += u < LEVEL ? pull * (prior[u] - now[u]) : 0;
        }
        ost_banded_factor(&normal);
        ost_banded_solve(&normal, step);
        double excess = ost_max(ost_max(fabs(step[OFFSET]) / (0.5 * now[RADIUS] + 0.5),
                                        fabs(step[RADIUS]) / (0.35 * now[RADIUS])),
                                ost_max(-step[DENSITY] / (0.6 * now[DENSITY]), 1));
        for (int u = 0; u < UNKNOWNS; u++) {
            now[u] += step[u] / excess;
            misfit -= slope[u] * step[u] / excess;
        }
        now[RADIUS] = ost_clamp(now[RADIUS], LEAST_RADIUS, OST_WIDEST_RADIUS);
        misfit = ost_max(misfit, 0) / (2 * cut->reach + 1 - UNKNOWNS);
        for (int u = 0; u < LEVEL && round == steps - 1; u++) {
            double unit[UNKNOWNS] = {0};
            unit[u] = 1;
            ost_banded_solve(&normal, unit);
            variance[u] = unit[u] * ost_max(misfit, noise);
        }
    }
    return (ost_bar_fit){{now[OFFSET], now[RADIUS], now[DENSITY]},
                         {variance[OFFSET], variance[RADIUS], variance[DENSITY]},
                         misfit};
}
