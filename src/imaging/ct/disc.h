// A bright disc under a Gaussian blur. Lengths are in deviations of that blur.
#ifndef OST_IMAGING_CT_DISC_H
#define OST_IMAGING_CT_DISC_H

#include "base/arena.h"

enum { OST_CT_DISC_RADII = 101, OST_CT_DISC_REACH = 4, OST_CT_DISC_PER_UNIT = 8 };
enum { OST_CT_DISC_PLACES = 2 * OST_CT_DISC_REACH * OST_CT_DISC_PER_UNIT + 2 };

// The share of its level that shows, by radius and by distance outside its edge.
typedef struct ost_ct_discs {
    float share[OST_CT_DISC_RADII][OST_CT_DISC_PLACES];
} ost_ct_discs;

// The profile for one radius.
typedef struct ost_ct_disc {
    float share[OST_CT_DISC_PLACES];
    float by_radius[OST_CT_DISC_PLACES]; // its derivative at a fixed distance from the edge
} ost_ct_disc;

typedef struct ost_ct_disc_value {
    float share, by_distance, by_radius; // the last at a fixed distance from the centre
} ost_ct_disc_value;

// NULL without memory.
const ost_ct_discs *ost_ct_discs_make(ost_arena *arena);

void ost_ct_disc_of(const ost_ct_discs *discs, double radius, ost_ct_disc *disc);

static inline ost_ct_disc_value ost_ct_disc_at(const ost_ct_disc *disc, float outside) {
    float place = (outside + OST_CT_DISC_REACH) * OST_CT_DISC_PER_UNIT, last = OST_CT_DISC_PLACES - 2;
    place = place > 0 ? place : 0;
    place = place < last ? place : last;
    int whole = (int)place;
    float rise = disc->share[whole + 1] - disc->share[whole], slope = rise * OST_CT_DISC_PER_UNIT;
    return (ost_ct_disc_value){disc->share[whole] + (place - (float)whole) * rise, slope,
                               disc->by_radius[whole] - slope};
}

#endif
