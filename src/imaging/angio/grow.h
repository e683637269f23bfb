// A tree of paired ridge points, grown one branch at a time. Each branch is the path from the tree so far
// that best explains ridges of both views that nothing else has. Two vessels that cross in one view part in
// the other, so no path leads from one into the other.
#ifndef OST_IMAGING_ANGIO_GROW_H
#define OST_IMAGING_ANGIO_GROW_H

#include "imaging/angio/pairing.h"

typedef struct ost_match {
    int point[2];  // in each view's ridges
    int before[2]; // the last different ones on the way here, or -1
    int parent;    // an earlier match, or -1
    int branch;
    float calibre; // of the way here
} ost_match;

typedef struct ost_growth {
    int first, last; // matches
    double gain, cost, value;
    bool is_hinted, is_doubted;
} ost_growth;

enum { OST_MOST_BRANCHES = 48 };

typedef struct ost_matches {
    int count, branch_count;
    ost_match *at; // [count]
    ost_growth branches[OST_MOST_BRANCHES];
    double value;
} ost_matches;

// A place that the tree must reach.
typedef struct ost_anchor {
    bool is_in[2], is_end;
    ost_vec3 place[2];
} ost_anchor;

typedef struct ost_grow_plan {
    int root[2];
    int anchor_count;
    const ost_anchor *anchors;
    // To look for another reading: the branches of `rival` before `barred` are kept, and the far part of that
    // one is not paired as it was.
    const ost_matches *rival;
    int barred;
    int most_branches; // besides those to anchors
    bool is_rooted;    // at the ostium, so that vessels should thin
} ost_grow_plan;

// Without memory the arena is marked.
void ost_matches_grow(ost_arena *arena, const ost_pairing *pairing, const ost_grow_plan *plan,
                      ost_matches *matches);

// The pair nearest to an anchor that is in both views, or -1s.
void ost_anchor_pair(const ost_pairing *pairing, const ost_anchor *anchor, int pair[2]);

#endif
