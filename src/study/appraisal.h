// The stages that `evaluate` and `refine` share.
#ifndef OST_STUDY_APPRAISAL_H
#define OST_STUDY_APPRAISAL_H

#include "report/evaluation.h"
#include "study/study.h"

// Reads the study's tables, lists them as inputs, and describes the cohort in the result.
ost_status ost_appraisal_read(ost_study *study, bool is_clustered, ost_cohort *cohort);

// Sets the summary, and adds the page and the plots.
ost_status ost_appraisal_finish(ost_study *study, const char *file, const char *title, ost_composer *compose,
                                const ost_series *series, int series_count);

#endif
