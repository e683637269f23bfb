// A case's folder, and the case.json that vouches for the files in it.
#ifndef OST_STUDY_CASE_RECORD_H
#define OST_STUDY_CASE_RECORD_H

#include "study/resume.h"

// Sets the state's record, and its failure, if the folder has a whole result with its fingerprint. A failure
// that may pass, such as a full disk, counts only if it came at or after `since_s`.
bool ost_case_record_take(ost_arena *arena, const char *folder, double since_s, ost_case_state *state);

// Removes the record, with the files that it lists, so that no outdated result stays. The folder is locked.
ost_status ost_case_record_clear(const char *folder, ost_error *error);

// Makes the files that were written at or after `since_s` durable, and then stores the record with their
// sizes.
ost_status ost_case_record_commit(const char *folder, double since_s, json_t *record, ost_error *error);

// Turns a record into that of a failure.
void ost_case_record_fail(json_t *record, const ost_error *cause);

#endif
