// The tree that two views share, and how the second one really stood.
#ifndef OST_IMAGING_ANGIO_MATCH_H
#define OST_IMAGING_ANGIO_MATCH_H

#include "imaging/angio/grow.h"
#include "imaging/angio/view.h"

typedef struct ost_matching {
    ost_view *views[2];
    double pose[OST_POSE_COUNT];
    double tolerance_mm;
    bool has_ostium; // from the hints
    int anchor_count;
    ost_anchor ostium, anchors[OST_MOST_HINTS];
    ost_matches matches;
} ost_matching;

// With the hints that lie in these two views.
ost_matching ost_matching_begin(ost_views *views, int first, int second);

// Finds the pose to within about a millimetre, and a first tree.
ost_status ost_matching_sketch(ost_run *run, ost_matching *matching);

// Refines the pose, grows the tree again from its ostium, and tries other readings of each branch.
ost_status ost_matching_finish(ost_run *run, ost_matching *matching);

// By how much the user's places lie higher in the first view than in the second, or NaN without any. Sets
// what their differences cost.
double ost_hinted_rise(const ost_matching *matching, const double *pose, double *cost);

// How unlikely a pose is, by the hints and by what is usual.
double ost_pose_cost(const ost_matching *matching, const double *pose);

// From the matches so far. Without memory the arena is marked.
void ost_pose_refine(ost_arena *scratch, const ost_matching *matching, const ost_pairing *pairing,
                     double *pose);

// Where a tree of matches starts.
typedef struct ost_inflow {
    int ostium;   // a match
    int catheter; // the far end of the catheter that leads to it, or -1
} ost_inflow;

// If `ostium` is not -1, only the catheter is sought.
ost_inflow ost_inflow_find(ost_arena *scratch, const ost_matching *matching, int ostium);

// Whether either frame shows this match on what looks like a catheter.
bool ost_is_marked_catheter(const ost_matching *matching, int match);

// The matches as seen from one of them.
typedef struct ost_descent {
    int *order, *parent, *heir; // [match count]; the heir is the child with most lumen beyond it, or -1
    double *distance_mm, *radius_mm, *volume;
    ost_vec3 *position;
} ost_descent;

// Without memory the arena is marked.
ost_descent ost_descent_from(ost_arena *arena, const ost_matching *matching, int start);

#endif
