// Fitting rough tracks to the wall, and measuring the sections along them.
#ifndef OST_ANATOMY_CENTRING_H
#define OST_ANATOMY_CENTRING_H

#include "anatomy/centerline/track.h"
#include "anatomy/lumen/wall_index.h"

typedef struct ost_slice {
    double area, perimeter;
    ost_vec3 shift;   // from the station to the section's centre
    double inscribed; // radius; 0 if no outline was found
    enum { OST_SLICE_SOUND, OST_SLICE_MERGED, OST_SLICE_END } kind;
} ost_slice;

// One course on its way to becoming a vessel.
typedef struct ost_lane {
    ost_track track;
    int parent;                        // a lane or -1
    int joint;                         // the parent's station that this track starts at
    bool starts_at_aorta, ends_at_cut; // so there is no end to find there
    double start_mm, finish_mm;        // the lengths at either end where the wall closes in
    ost_slice *slices;                 // [track.count]
} ost_lane;

// Starts a branch at its parent's nearest station, so that the two stay joined when either has moved.
void ost_lane_attach(ost_lane *lanes, int index);

// Runs each end out to the wall along the middle of the vessel.
void ost_lane_find_ends(ost_arena *arena, const ost_wall_index *wall, ost_lane *lane);

// Cuts the wall at every station. Where a section is not the vessel's alone, its area is estimated.
ost_status ost_lanes_slice(const ost_run *run, ost_arena *arena, const ost_wall_index *wall, ost_lane *lanes,
                           int count);

#endif
