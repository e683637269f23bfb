// The parts of `batch`. docs/cohorts.md describes it.
#ifndef OST_STUDY_BATCH_H
#define OST_STUDY_BATCH_H

#include "anatomy/corrections/corrections.h"
#include "study/resume.h"
#include "study/study.h"

enum { OST_BATCH_VERSION = 1 };

typedef struct ost_batch {
    ost_cases cases;
    ost_case_state *states;   // [cases.count]
    ost_corrections *reviews; // likewise; zeroed where a case has no corrections file
} ost_batch;

// Reads each case's corrections, after taking in newer ones from --corrections and the manifest. A file that
// cannot be read becomes its case's problem.
ost_status ost_batch_read_reviews(ost_study *study, ost_batch *batch);

// One case's work, for ost_case_job.
ost_status ost_batch_run_case(ost_run *run, const ost_case *one, const ost_case_state *state,
                              const char *folder, json_t *record);

// Adds the tables, the index page, the result and the summary, once every case has its state.
ost_status ost_batch_gather(ost_study *study, const ost_batch *batch);

// Adds the manifest's other columns to the rows of one case's lesions, and their titles to the keys of
// `columns`. What finds no lesion is added to `warnings`.
void ost_batch_carry(const ost_case *one, json_t *rows, json_t *columns, json_t *warnings);

#endif
