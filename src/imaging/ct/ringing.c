// A sharp reconstruction kernel overshoots inside every edge. It is taken as a Gaussian that is sharpened
// against one twice as wide, (1 + k) G(s) - k G(2 s), and k follows from the overshoot just inside a pool's
// wall.
#include "imaging/ct/pools.h"

#define STEP_MM 0.2
#define UPRIGHT_MM 0.5 // the most that the wall may move between slices 2 mm apart
enum { BACK = 20, STEPS = 56, INSIDE = 20, OUTSIDE = 7, MOST_RAYS = 1500, LEAST_RAYS = 100 };

// Samples a ray, and returns the step at which it has fallen half-way to what lies beyond; or -1.
static double cast(const ost_ct_scan *scan, ost_vec3 from, ost_vec3 out, double level, double values[STEPS]) {
    for (int s = 0; s < STEPS; s++) {
        values[s] = ost_ct_scan_at(scan, v3_step(from, out, (s - BACK) * STEP_MM));
    }
    for (int s = INSIDE + 1; s + OUTSIDE < STEPS; s++) {
        if (values[s] < 0.6 * level) {
            bool is_plain = fabs(values[s + OUTSIDE]) < 0.4 * level && values[s - 1] >= 0.6 * level;
            return is_plain ? s - (0.6 * level - values[s]) / (values[s - 1] - values[s]) : -1;
        }
    }
    return -1;
}

static double ringing_at(const ost_ct_scan *scan, const ost_ct_pool *pool) {
    double sum[INSIDE] = {0};
    int count = 0;
    for (int r = 0; r < pool->rim_count; r += 1 + pool->rim_count / MOST_RAYS) {
        ost_vec3 out = {0};
        for (int side = 0; side < 12; side++) {
            ost_vec3 tried = ost_ct_around(scan->slice_normal, side / 12.0);
            out = v3_step(out, tried,
                          -ost_clamp(ost_ct_scan_at(scan, v3_step(pool->rim[r], tried, 6)), 0, pool->level));
        }
        // The wall is placed by the slices on either side, so that this one's noise does not sharpen it.
        double values[STEPS], edge[2];
        for (int side = 0; side < 2; side++) {
            edge[side] = cast(scan, v3_step(pool->rim[r], scan->slice_normal, 2 * side - 1), v3_unit(out),
                              pool->level, values);
        }
        if (edge[0] < 0 || edge[1] < 0 || fabs(edge[0] - edge[1]) * STEP_MM > UPRIGHT_MM ||
            cast(scan, pool->rim[r], v3_unit(out), pool->level, values) < 0) {
            continue;
        }
        for (int s = 0, wall = (int)lround((edge[0] + edge[1]) / 2); s < INSIDE; s++) {
            sum[s] += ost_min(values[wall - s], 1.25 * pool->level + 2 * scan->noise);
        }
        count++;
    }
    double deep = 0, peak = 0;
    for (int s = INSIDE - 5; s < INSIDE; s++) {
        deep += sum[s] / 5;
    }
    for (int s = 2; s < INSIDE / 2; s++) {
        peak = ost_max(peak, sum[s]);
    }
    double overshoot =
        count < LEAST_RAYS ? 0 : ost_max(peak / deep - 1.003, 0); // less what noise alone gives
    return ost_min(overshoot / (0.06 + 0.35 * overshoot), 1.2); // inverts the model's overshoot to within 10%
}

void ost_ct_pools_learn_ringing(ost_ct_scan *scan, const ost_ct_pools *pools) {
    for (int p = 0; p < pools->count && scan->is_hounsfield; p++) {
        if (fabs(pools->at[p].level / scan->blood - 1) < 0.15) {
            scan->ringing = ringing_at(scan, &pools->at[p]);
            return;
        }
    }
}
