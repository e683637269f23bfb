// The skeleton of a solid.
#ifndef OST_ANATOMY_TRACE_H
#define OST_ANATOMY_TRACE_H

#include "anatomy/centerline/skeleton.h"
#include "anatomy/lumen/voxel_graph.h"

// Where branches touch, the skeleton has a loop. The voxels with is_aorta set are left out, and a piece
// that touches them is marked where it does.
// `in_sheet`, unless NULL, gets the voxels of dead ends that are sheets and not vessels.
ost_status ost_trace(ost_run *run, const ost_voxel_graph *graph, const bool *is_aorta, bool *in_sheet,
                     ost_skeleton *skeleton);

#endif
