// A tree as named paths, each from the vessel that it leaves to its own tip.
#ifndef OST_ANATOMY_COURSE_H
#define OST_ANATOMY_COURSE_H

#include "anatomy/centerline/ostia.h"
#include "anatomy/tree.h"

typedef struct ost_course {
    ost_vessel vessel;   // its name, artery, territory and whether it is cut off
    int parent;          // an earlier course, or -1 at an ostium
    bool ends_left_main; // its parent, up to here, is the left main
    bool is_stub;        // all of it lies past a gap; it has only a place inside its parent
    int count;
    int *nodes; // [count] in the skeleton; a branch starts with a node of its parent
} ost_course;

typedef struct ost_plan {
    int course_count, artery_count;
    ost_course *courses; // each artery's together, its trunk first
    ost_side sides[OST_MAX_OSTIA];
    bool is_cut_off[OST_MAX_OSTIA];
    ost_dominance dominance;
    int cut_count; // of loops
} ost_plan;

// Finds the ostia, cuts loops, names the vessels and accounts for loose pieces, with a remark on each.
ost_status ost_plan_make(ost_run *run, ost_skeleton *skeleton, const ost_positions *given, ost_plan *plan);

// The course that runs through `node`, or NULL.
ost_course *ost_course_at(const ost_plan *plan, int node);

// How far the LCx or the RCA gets around the heart.
typedef struct ost_groove {
    bool is_present, nears_crux, feeds_inferior_wall;
} ost_groove;

// A name that a correction gives to the vessel through a node.
typedef struct ost_pin {
    const struct ost_edit *edit;
    int node;
} ost_pin;

// What naming has learned of the heart so far.
typedef struct ost_naming {
    ost_plan *plan;
    ost_groove lcx, rca;
    int pin_count;
    ost_pin *pins; // [pin_count]
} ost_naming;

// Adds the courses of the artery that `view` is rooted in.
ost_status ost_name_artery(ost_naming *naming, ost_rooted *view, ost_side side, ost_error *error);

ost_dominance ost_naming_dominance(const ost_naming *naming);

#endif
