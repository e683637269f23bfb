// lesions.csv: a row of features for each lesion. Every run has the same columns, so tables can be stacked.
#ifndef OST_REPORT_LESION_TABLE_H
#define OST_REPORT_LESION_TABLE_H

#include "io/records.h"
#include "report/findings.h"

// For ost_records. Both end with NULL.
extern const char *const ost_lesion_columns[];
extern const char *const ost_patient_columns[]; // those of them that are options too

typedef struct ost_lesion_context {
    const char *name;           // of the case
    const char *simulation;     // the settings that a refinement depends on
    const json_t *settings;     // as in result.json
    const ost_solution *steady; // or NULL
    const bool *has_wire;       // [lesion_count]
} ost_lesion_context;

// An array with an object for each of `lesions`, which are those in result.json.
json_t *ost_lesion_rows(const ost_findings *findings, const json_t *lesions,
                        const ost_lesion_context *context);

#endif
