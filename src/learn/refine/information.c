// The first estimator of Kraskov, Stögbauer and Grassberger (Phys Rev E 2004;69:066138):
//     I = psi(n) + psi(k) - mean of (psi(n_x + 1) + psi(n_y + 1))
// where n_x and n_y count the points that are nearer, along that axis alone, than a point's k-th neighbour
// is in the maximum norm. The scaling and k are those of scikit-learn's mutual_info_regression.
#include "learn/refine/information.h"

#include "base/vec3.h"
#include "stats/sample.h"

enum { NEIGHBOURS = 3 };
#define JITTER 1e-10
#define EULER_GAMMA 0.5772156649015329

static double *scaled(ost_arena *arena, const double *values, int count, ost_random *random) {
    ost_moments m = ost_moments_of(values, values, count);
    double *result = m.xx > 0 ? OST_NEW(arena, double, count) : NULL;
    for (int i = 0; result && i < count; i++) {
        result[i] = (values[i] - m.mean_x) / sqrt(m.xx / count) + ost_random_normal(random, 0, JITTER);
    }
    return result;
}

// Looks outward in the order of y, until y alone is further off than the neighbours found.
static double neighbour_distance(const double *x, const double *y, const int *order, int count, int place) {
    double nearest[NEIGHBOURS] = {INFINITY, INFINITY, INFINITY};
    const int own = order[place];
    for (int step = 1, open = 2; open; step++) {
        open = 0;
        for (int at = place - step; at <= place + step; at += 2 * step) {
            if (at < 0 || at >= count || fabs(y[order[at]] - y[own]) >= nearest[NEIGHBOURS - 1]) {
                continue;
            }
            open++;
            double distance = ost_max(fabs(x[order[at]] - x[own]), fabs(y[order[at]] - y[own]));
            for (int k = 0; k < NEIGHBOURS; k++) {
                double further = ost_max(distance, nearest[k]);
                nearest[k] = ost_min(distance, nearest[k]);
                distance = further;
            }
        }
    }
    return nearest[NEIGHBOURS - 1];
}

// How many values are less than `radius` from `centre`, that at the centre included.
static int count_near(const double *values, const int *order, int count, double centre, double radius) {
    int ends[2];
    for (int side = 0; side < 2; side++) {
        int low = 0, high = count;
        while (low < high) {
            int middle = (low + high) / 2;
            double offset = values[order[middle]] - centre;
            if (side ? offset < radius : offset <= -radius) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        ends[side] = low;
    }
    return ost_max_int(ends[1] - ends[0], 1);
}

static double estimate(ost_arena *arena, const double *x, const double *y, int count) {
    const int *x_order = ost_order_by_value(arena, x, count), *y_order = ost_order_by_value(arena, y, count);
    double *psi = OST_NEW(arena, double, count + 1), sum = 0;
    if (arena->failed) {
        return 0;
    }
    for (int n = 1; n <= count; n++) {
        psi[n] = n == 1 ? -EULER_GAMMA : psi[n - 1] + 1.0 / (n - 1);
    }
    for (int place = 0; place < count; place++) {
        double radius = neighbour_distance(x, y, y_order, count, place);
        int i = y_order[place];
        sum += psi[count_near(x, x_order, count, x[i], radius)] +
               psi[count_near(y, y_order, count, y[i], radius)];
    }
    return ost_max(psi[count] + psi[NEIGHBOURS] - sum / count, 0);
}

double ost_mutual_information(ost_arena *arena, const double *x, const double *y, int count,
                              ost_random *random) {
    OST_SCRATCH(scratch);
    x = scaled(scratch, x, count, random);
    y = scaled(scratch, y, count, random);
    double information = x && y && count > NEIGHBOURS ? estimate(scratch, x, y, count) : 0;
    arena->failed |= scratch->failed;
    return information;
}
