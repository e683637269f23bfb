// The CT paper's networks, as `ostium train` and `ostium ffr` use them.
#ifndef OST_LEARN_NETS_PREDICT_H
#define OST_LEARN_NETS_PREDICT_H

#include "anatomy/tree.h"
#include "io/image.h"
#include "learn/training/learner.h"

// The one that options.network names.
extern const ost_network_kind ost_patch_networks;

// Fills pressure_mmhg[point_count] by a model of any of the six, and warns of how far it can be trusted.
ost_status ost_patch_network_predict(ost_run *run, const ost_tensor_file *model, const ost_tree *tree,
                                     const ost_image *image, double aortic_mmhg, double *pressure_mmhg);

#endif
