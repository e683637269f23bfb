// Fits a refinement, and judges it on patients that it has not seen. docs/refine.md has the method.
#ifndef OST_LEARN_REFINE_REFINE_H
#define OST_LEARN_REFINE_REFINE_H

#include "learn/refine/fit.h"

enum { OST_REFINED, OST_UNCORRECTED, OST_LINEAR, OST_CONSTANT, OST_CONTENDERS };
enum { OST_FEWEST_TO_JUDGE = 10 }; // held-out patients

typedef struct ost_contender {
    double *predicted; // [repeat_count][row_count]; NaN for a row that was not held out
    ost_interval rmse, mae, accuracy;
    ost_interval gain; // its RMSE less the refined one's
} ost_contender;

typedef struct ost_refinement {
    ost_problem problem;
    ost_row_split split; // of the model that is kept
    ost_fit fit;
    int repeat_count, judged_rows, judged_patients;
    int *fold;              // [row_count]: where it was held out in the first repeat, from 1; or 0
    double *selected_share; // [features.count]: of the judged fits
    ost_contender contenders[OST_CONTENDERS];
    bool helps, has_simulated_reference;
} ost_refinement;

// Resolves the run's "auto" options.
ost_status ost_refine(ost_run *run, const ost_cohort *cohort, const ost_features *features,
                      ost_refinement *refinement);

// Scores the contenders' predictions, and gives the verdict.
ost_status ost_refinement_judge(const ost_run *run, ost_refinement *refinement);

#endif
