// `--model learned`: the shipped physics network, or any model that `ostium train` made.
#ifndef OST_STUDY_LEARNED_H
#define OST_STUDY_LEARNED_H

#include "study/study.h"

// Sets study->findings.hyperaemia and study->findings.learned.
ost_status ost_study_solve_learned(ost_study *study);

// FFR without the stents, by the physics network: ffr[point_count].
ost_status ost_learned_ffr_before(const ost_study *study, const ost_physiology *physiology, double *ffr);

#endif
