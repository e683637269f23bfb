// The stages by which one case's run takes up its corrections file. The anatomy applies the other edits.
#ifndef OST_STUDY_CORRECTED_H
#define OST_STUDY_CORRECTED_H

#include "study/study.h"

// Before any other stage: reads --corrections into the run, and states its ostia.
ost_status ost_study_read_corrections(ost_study *study);

// Once the tree is final: turns the wires' positions into --wire.
ost_status ost_study_correct_wires(ost_study *study);

// Once the inputs have their checksums: adds the corrections to the result, and acts on the verdict.
void ost_study_record_corrections(ost_study *study);

#endif
