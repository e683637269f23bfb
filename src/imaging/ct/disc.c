// At a distance d from its centre, a ring of radius s adds s exp(-(s^2 + d^2) / 2) I0(s d) ds: Rice's
// density. On the axis a disc of radius a thus shows 1 - exp(-a^2 / 2), and it is its brightness that tells a
// thin vessel's size, not its width.
#include "imaging/ct/disc.h"

#include "base/vec3.h"

#define RADIUS_STEP 0.1 // a disc wider than the table has all but the same edge as its last

// exp(-x) I0(x), by its series and then its asymptotic expansion.
static double scaled_bessel(double x) {
    if (x > 8) {
        return (1 + (0.125 + (0.0703125 + 0.0732422 / x) / x) / x) / sqrt(2 * M_PI * x);
    }
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-6 * sum; k++) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum * exp(-x);
}

static double ring(double radius, double distance) {
    return radius * exp(-0.5 * ost_square(radius - distance)) * scaled_bessel(radius * distance);
}

const ost_ct_discs *ost_ct_discs_make(ost_arena *arena) {
    enum { INTERVALS = 12 }; // of Simpson's rule
    ost_ct_discs *discs = OST_NEW(arena, ost_ct_discs, 1);
    for (int r = 1; discs && r < OST_CT_DISC_RADII; r++) {
        for (int p = 0; p < OST_CT_DISC_PLACES - 2; p++) {
            double radius = r * RADIUS_STEP,
                   distance = fabs(radius + (double)p / OST_CT_DISC_PER_UNIT - OST_CT_DISC_REACH);
            double from = ost_clamp(distance - OST_CT_DISC_REACH, 0, radius),
                   step = (radius - from) / INTERVALS;
            double sum = 0;
            for (int i = 0; i <= INTERVALS; i++) {
                sum += (i % INTERVALS == 0 ? 1 : i % 2 ? 4 : 2) * ring(from + i * step, distance);
            }
            discs->share[r][p] = (float)(sum * step / 3);
        }
    }
    return discs;
}

void ost_ct_disc_of(const ost_ct_discs *discs, double radius, ost_ct_disc *disc) {
    double place = ost_clamp(radius / RADIUS_STEP, 0, OST_CT_DISC_RADII - 1.001);
    const float *below = discs->share[(int)place], *above = discs->share[(int)place + 1];
    float part = (float)(place - floor(place));
    for (int p = 0; p < OST_CT_DISC_PLACES; p++) {
        disc->share[p] = below[p] + part * (above[p] - below[p]);
        disc->by_radius[p] = (above[p] - below[p]) / (float)RADIUS_STEP;
    }
}
