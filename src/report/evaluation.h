// The results of `evaluate` and `refine`. Summaries and pages are read from the JSON, so they agree with it.
#ifndef OST_REPORT_EVALUATION_H
#define OST_REPORT_EVALUATION_H

#include "learn/refine/refine.h"
#include "report/document.h"
#include "report/plots.h"

// The subject of the composers.
typedef struct ost_appraisal {
    const json_t *result;
    ost_plots plots;
} ost_appraisal;

json_t *ost_interval_json(ost_interval interval);

// Every statistic of these pairs. docs/evaluate.md describes each key.
json_t *ost_evaluation_json(ost_arena *arena, const ost_pairs *pairs);

// The second series, and its AUC against that of `first`, which are predictions for the same rows.
json_t *ost_comparison_json(ost_arena *arena, const ost_series *second, const double *first);

json_t *ost_refinement_json(const ost_refinement *refinement);

ost_composer ost_evaluation_compose, ost_refinement_compose;

// The parts that those two share. `second` may be NULL; each has its "column".
void ost_appraisal_open(ost_document *document, const ost_appraisal *appraisal);
void ost_appraisal_tabulate(ost_document *document, const json_t *first, const json_t *second);
void ost_appraisal_close(ost_document *document, const ost_appraisal *appraisal);

static inline const char *ost_text_at(const json_t *root, const char *path) {
    const char *text = json_string_value(ost_json_at(root, path));
    return text ? text : "";
}

static inline double ost_number_at(const json_t *root, const char *path) {
    const json_t *number = ost_json_at(root, path);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

#endif
