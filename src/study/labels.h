// Pressures along a tree from a solution that already exists, and the CT paper's averaging of them.
#ifndef OST_STUDY_LABELS_H
#define OST_STUDY_LABELS_H

#include "flow/solution.h"

// Takes the settings of the Ostium result in `folder`, which must have been made from a file with `checksum`.
ost_status ost_labels_adopt_settings(ost_run *run, const char *folder, const char *checksum);

// Fills pressure[point_count] and flow[point_count] from that result, whose tree must be this one.
ost_status ost_labels_from_result(ost_run *run, const char *folder, const ost_tree *tree,
                                  double *pressure_mmhg, double *flow_ml_s);

// Fills pressure[point_count] from a VTU or VTP file, by the run's kind of label; NaN where it does not
// reach. `steady`, the 1D solution, only checks the unit. Sets *aortic_mmhg to the pressure at the inlet.
ost_status ost_labels_from_field(ost_run *run, const char *path, const ost_tree *tree,
                                 const ost_solution *steady, double *pressure_mmhg, double *aortic_mmhg);

// Replaces section means by the mean over the blood within 5 mm, each section counting by its volume.
ost_status ost_labels_over_balls(const ost_tree *tree, double *pressure_mmhg, ost_error *error);

// The weighted mean of the values within 5 mm of `centre`. `weights` may be NULL.
double ost_ball_mean(ost_vec3 centre, const ost_vec3 *places, const double *values, const double *weights,
                     int count);

#endif
