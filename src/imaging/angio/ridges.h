// The vessels of one frame, as chains of points with every plausible link between them. Whether a link is a
// bifurcation or a crossing is left for two views to tell.
#ifndef OST_IMAGING_ANGIO_RIDGES_H
#define OST_IMAGING_ANGIO_RIDGES_H

#include "imaging/angio/plane.h"

#define OST_RIDGE_STEP_MM 1.0
enum { OST_MOST_LINKS = 8, OST_MOST_RIDGE_POINTS = 5000 };

// Lengths in mm are as at the isocentre.
typedef struct ost_ridge_point {
    ost_vec3 place, along;
    double radius_mm;
    double density;   // attenuation per mm
    double worth;     // from 0 to 1: how surely it is a filled vessel
    double toll;      // for passing through it
    int chain;        // -1 on a bridge between chains, where nothing is measured
    bool is_tip;      // its vessel ends near here
    bool is_catheter; // by its looks in this frame alone
    int link_count, links[OST_MOST_LINKS];
    ost_vec3 headings[OST_MOST_LINKS]; // unit vectors along those
} ost_ridge_point;

typedef struct ost_chain {
    int first, last; // points, inclusive
} ost_chain;

typedef struct ost_ridges {
    double pixel_mm;
    ost_plane darkness; // the attenuation less its background
    ost_plane hidden;   // 1 behind a shutter or near one, otherwise 0
    double density;     // that of a usual vessel here
    double catheter_mm; // the diameter of what looks most like a catheter, or 0
    int count, chain_count;
    ost_ridge_point *points; // [count]
    ost_chain *chains;       // [chain_count], strongest first
} ost_ridges;

// The attenuation less whatever is too wide to be a vessel.
ost_plane ost_darkness(ost_arena *arena, const ost_plane *attenuation, double pixel_mm);

ost_status ost_ridges_find(ost_arena *arena, const ost_plane *attenuation, const ost_plane *hidden,
                           double pixel_mm, ost_ridges *ridges, ost_error *error);

// The second half of that: measures the chains, and bridges them.
void ost_ridges_link(ost_arena *arena, ost_ridges *ridges);

// Makes sure that paths can pass through a place that the user marked, however faint its vessel is there.
void ost_ridges_add_mark(ost_arena *arena, ost_ridges *ridges, ost_vec3 place);

#endif
