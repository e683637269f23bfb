// Cheapest paths along the ridges of a scan, and the branches among them.
#ifndef OST_IMAGING_CT_PATHS_H
#define OST_IMAGING_CT_PATHS_H

#include "imaging/ct/ridges.h"

// A voxel that a search has looked at.
typedef struct ost_ct_visit {
    int voxel, previous; // the visit before it on its path, or -1 at a seed
    ost_ct_ridge ridge;
    float toll, cost; // of a millimetre here, and of its path
    float debt;       // how far the path has run without a ridge, less what it has made up, in mm
    float reward;     // its length on ridges, less that off them, in mm
    bool is_barred;   // no path enters it
    bool is_bridge;   // a path crosses it without debt
} ost_ct_visit;

typedef struct ost_ct_paths {
    ost_arena *arena;
    const ost_ct_ridges *ridges;
    int *visit_of;       // [voxels of the ridges' grid], plus 1; 0 for none
    uint8_t *is_settled; // a bit for each voxel, so that the cache holds those of a whole front
    int count, settled_count;
    ost_ct_visit *visits; // [count]; they last from one search to the next
    int *settled;         // [settled_count], each after its `previous`
} ost_ct_paths;

ost_status ost_ct_paths_begin(ost_arena *arena, const ost_ct_ridges *ridges, ost_ct_paths *paths,
                              ost_error *error);

static inline bool ost_ct_paths_reach(const ost_ct_paths *paths, int voxel) {
    return paths->is_settled[voxel >> 3] >> (voxel & 7) & 1;
}

// The visit's number, or -1 at the border or without memory. It may move `visits`.
int ost_ct_paths_visit(ost_ct_paths *paths, ost_vec3 place);

// Replaces the paths by those from `seeds`.
ost_status ost_ct_paths_search(ost_ct_paths *paths, const ost_vec3 *seeds, int seed_count, ost_error *error);

// Calls `mark` for each visit within `radius` of `centre`.
void ost_ct_paths_around(ost_ct_paths *paths, ost_vec3 centre, double radius,
                         void (*mark)(void *user, int visit, double distance), void *user);

// The paths that run on ridges for long enough, longest first, with rough radii. A root starts where its
// ridge does.
ost_status ost_ct_paths_branches(ost_arena *arena, ost_ct_paths *paths, ost_ct_vessels *vessels,
                                 ost_error *error);

#endif
