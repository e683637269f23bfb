// What the commands that end in a tree have in common.
#ifndef OST_STUDY_PATIENT_H
#define OST_STUDY_PATIENT_H

#include "anatomy/phantom/phantom.h"
#include "study/study.h"

typedef struct ost_tree_names {
    const char *surface, *points, *tree;
} ost_tree_names;

// Those of --ostium, or else the inlet of --ends.
ost_status ost_stated_ostia(ost_run *run, ost_positions *ostia);

// Adds the files, the JSON and the summary of findings that are tabulated.
void ost_study_describe_tree(ost_study *study, const ost_tree_names *names);

// Adds view1.dcm and so on to the files.
ost_status ost_study_add_angiograms(ost_study *study, const ost_phantom *phantom);

#endif
