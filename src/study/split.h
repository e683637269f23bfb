// Shares patients out among training, validation and testing.
#ifndef OST_STUDY_SPLIT_H
#define OST_STUDY_SPLIT_H

#include "learn/dataset.h"
#include "study/resume.h"

// Fills splits[cases->count] by the run's split and seed, but keeps those that a manifest states. Cases are
// one patient if a manifest says so, or if they have the same mask or image.
ost_status ost_cases_split(ost_run *run, const ost_cases *cases, const ost_case_state *states,
                           ost_split *splits);

#endif
