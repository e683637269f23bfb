// Which ridge points of two views may show the same place, and at what cost. Costs and gains are in units of
// one well-seen ridge point explained.
#ifndef OST_IMAGING_ANGIO_PAIRING_H
#define OST_IMAGING_ANGIO_PAIRING_H

#include "imaging/angio/camera.h"
#include "imaging/angio/ridges.h"

// What a ridge point has in common with its partner.
typedef struct ost_trait {
    float height; // of its epipolar plane, in mm
    float slack;  // mm by which that may be off
    float log_radius;
    float line_mass;      // the attenuation summed across the vessel
    float mass, log_mass; // the attenuation summed along the epipolar line, which is the same from any side
} ost_trait;

typedef struct ost_pairing {
    const ost_ridges *ridges[2];
    ost_camera cameras[2];
    ost_trait *traits[2]; // [that view's point count]
    double tolerance_mm;  // the deviation of heights between partners
    int count;            // of pairs; those of point a in the first view are start[a] up to start[a + 1]
    int *start, *lowest;  // lowest[a] is the rank of its lowest partner
    int *rank, *ranked;   // of the second view's points, by height
} ost_pairing;

// Its first two members are given. Without memory the arena is marked.
void ost_pairing_make(ost_arena *arena, double tolerance_mm, ost_pairing *pairing);

// -1 if their heights differ too much.
static inline int ost_pair_index(const ost_pairing *pairing, int a, int b) {
    int index = pairing->start[a] + pairing->rank[b] - pairing->lowest[a];
    return index >= pairing->start[a] && index < pairing->start[a + 1] ? index : -1;
}

// Of width and mass. It levels off, since either view may have another vessel on top.
static inline double ost_traits_differ(const ost_trait *a, const ost_trait *b) {
    double width = ost_square((a->log_radius - b->log_radius) / 0.2),
           mass = ost_square((a->log_mass - b->log_mass) / 0.4);
    return 0.5 * width / (1 + width) + 0.7 * mass / (1 + mass);
}

// Of their heights alone.
static inline double ost_pair_offset_cost(const ost_pairing *pairing, int a, int b) {
    double apart = fabsf(pairing->traits[0][a].height - pairing->traits[1][b].height) -
                   pairing->traits[0][a].slack - pairing->traits[1][b].slack;
    return 0.35 * ost_square(ost_max(apart, 0) / pairing->tolerance_mm);
}

double ost_pair_cost(const ost_pairing *pairing, int a, int b);

// The rises of the second camera, within `most_mm`, at which most vessels have a like partner, best first.
// Returns how many, up to `most`.
int ost_pairing_likely_rises(const ost_pairing *pairing, double most_mm, int most, double *rises_mm);

// The two points of the widest stretch that agrees, or -1s.
void ost_pairing_seed(const ost_pairing *pairing, int seed[2]);

#endif
