// The stages of `ffr` that tie it to a cohort: the wire, lesions.csv and --refine.
#ifndef OST_STUDY_LESION_ROWS_H
#define OST_STUDY_LESION_ROWS_H

#include "study/study.h"

// Before the solve: moves the readings of the lesions that --wire lies past, and looks at --refine's model.
ost_status ost_study_place_wires(ost_study *study);

// Once the result lists the lesions: adds lesions.csv, the wires' readings and the refined values.
ost_status ost_study_list_lesions(ost_study *study);

// Finds what faults it can before a long solve is spent.
ost_status ost_study_vet_refinement(ost_study *study);

// Sets "refined_ffr" in `rows`, the lesions of case `name`, and in the result.
ost_status ost_study_apply_refinement(ost_study *study, const char *name, const char *simulation,
                                      json_t *rows);

// Adds a CSV file, and takes over `rows`.
void ost_study_add_records(ost_study *study, const char *name, const char *const *columns, json_t *rows);

// The rows of the CSV file called `name`, such as lesions.csv, for ost_records; or NULL.
const json_t *ost_study_records(const ost_study *study, const char *name);

#endif
