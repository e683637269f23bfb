// Angiograms of a made-up patient.
#ifndef OST_IMAGING_ANGIO_SIMULATE_H
#define OST_IMAGING_ANGIO_SIMULATE_H

#include "anatomy/phantom/phantom.h"
#include "io/xa.h"

// One run of the tree on the run's side, by its seed. Views 0 and 1 are the clearest pair. The tree is as in
// `phantom` at the end of diastole.
ost_status ost_angiogram_simulate(const ost_run *run, const ost_phantom *phantom, int view, ost_xa *xa);

#endif
