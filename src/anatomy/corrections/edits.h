// Applies the run's corrections, each at the stage that it concerns. One that does not fit is an error.
#ifndef OST_ANATOMY_EDITS_H
#define OST_ANATOMY_EDITS_H

#include "anatomy/centerline/course.h"
#include "anatomy/corrections/corrections.h"
#include "anatomy/lumen/solid.h"

// The node whose lumen a place of the edit lies in.
ost_status ost_edit_node(const ost_run *run, const ost_edit *edit, const ost_skeleton *skeleton,
                         ost_vec3 place, int *node);

// Fills each gap of `solid` with a tube, after which it must be traced again. Without a solid, the skeleton
// itself is joined.
ost_status ost_bridges_build(ost_run *run, ost_skeleton *skeleton, ost_solid *solid);

// Drops all that lies past each cut: a part of a vessel, a branch, a loose piece or a whole artery.
ost_status ost_cuts_make(const ost_run *run, ost_rooted *view, ost_ostia *ostia);

// Before naming: finds each rename's node, and gives its artery the side that a main vessel's name implies.
ost_status ost_renames_pin(const ost_run *run, ost_rooted *view, ost_ostia *ostia, ost_naming *naming);

// How many more of the pins agree than disagree, if the way to `tip` gets this name.
int ost_pins_vote(const ost_naming *naming, const ost_rooted *view, int tip, const char *name);

// After naming, which has steered the main vessels by the pins: gives branches their names.
ost_status ost_renames_finish(const ost_run *run, const ost_naming *naming);

// Sets and removes lesions among those that were found, before they are described.
ost_status ost_lesions_correct(ost_run *run, ost_tree *tree);

#endif
