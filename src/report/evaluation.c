// The summary and page of `ostium evaluate`.
#include "report/evaluation.h"

enum { MOST_UNMATCHED = 20, AS_P = -1 };

typedef struct table_line {
    const char *label, *path; // without a path, the label is a heading
    double scale;
    int decimals;
} table_line;

static const table_line lines[] = {
    {.label = "Diagnosis"},
    {"Lesions", "n", 1, 0},
    {"True positives", "counts.tp", 1, 0},
    {"False negatives", "counts.fn", 1, 0},
    {"False positives", "counts.fp", 1, 0},
    {"True negatives", "counts.tn", 1, 0},
    {"Sensitivity, %", "sensitivity", 100, 1},
    {"Specificity, %", "specificity", 100, 1},
    {"Positive predictive value, %", "ppv", 100, 1},
    {"Negative predictive value, %", "npv", 100, 1},
    {"Accuracy, %", "accuracy", 100, 1},
    {"Area under the ROC curve", "auc", 1, 3},
    {.label = "Agreement"},
    {"Pearson's r", "correlation.r", 1, 3},
    {"Its p-value", "correlation.p", 1, AS_P},
    {"Slope on measured", "correlation.slope", 1, 3},
    {"Intercept", "correlation.intercept", 1, 3},
    {"Spearman's rho", "correlation.spearman", 1, 3},
    {"Lin's concordance", "concordance", 1, 3},
    {"Bias, predicted less measured", "bland_altman.bias", 1, 3},
    {"SD of the differences", "bland_altman.sd", 1, 3},
    {"Lower limit of agreement", "bland_altman.lower_limit", 1, 3},
    {"Upper limit of agreement", "bland_altman.upper_limit", 1, 3},
    {"Root-mean-square error", "rmse", 1, 3},
    {"Mean absolute error", "mae", 1, 3},
    {"Discrepancy, %", "percent_discrepancy", 1, 1},
    {.label = "Kolmogorov-Smirnov tests"},
    {"Predicted against measured, D", "kolmogorov_smirnov.two_sample.statistic", 1, 3},
    {"Its p-value", "kolmogorov_smirnov.two_sample.p", 1, AS_P},
    {"Differences against normal, D", "kolmogorov_smirnov.differences_normal.statistic", 1, 3},
    {"Its p-value", "kolmogorov_smirnov.differences_normal.p", 1, AS_P},
};

static const table_line zone_lines[] = {
    {"Lesions", "n", 1, 0},
    {"Sensitivity, %", "sensitivity", 100, 1},
    {"Specificity, %", "specificity", 100, 1},
    {"Accuracy, %", "accuracy", 100, 1},
    {"Bias", "bland_altman.bias", 1, 3},
    {"Root-mean-square error", "rmse", 1, 3},
};

static const char *p_value(ost_document *document, const json_t *p) {
    return json_is_number(p) && json_number_value(p) < 0.001 ? "< 0.001"
                                                             : ost_document_number(document, p, 1, 3);
}

static const char *cell(ost_document *document, const json_t *scores, const table_line *line) {
    const json_t *value = ost_json_at(scores, line->path);
    return line->decimals == AS_P ? p_value(document, value)
                                  : ost_document_number(document, value, line->scale, line->decimals);
}

static void print_lines(ost_document *document, const table_line *line, int count, const char *zone,
                        const json_t *first, const json_t *second) {
    for (const table_line *end = line + count; line < end; line++) {
        if (line->path) {
            ost_document_row(document, line->label, cell(document, ost_json_at(first, zone), line),
                             second ? cell(document, ost_json_at(second, zone), line) : NULL, NULL);
        } else {
            ost_document_heading(document, line->label);
            ost_document_row(document, "", ost_text_at(first, "column"),
                             second ? ost_text_at(second, "column") : NULL, NULL);
        }
    }
}

void ost_appraisal_tabulate(ost_document *document, const json_t *first, const json_t *second) {
    static const table_line zones[] = {{.label = "Grey zone: measured FFR from 0.75 to 0.85"},
                                       {.label = "Outside the grey zone"}};
    const json_t *full = json_object_get(second, "counts") ? second : NULL;
    print_lines(document, lines, OST_COUNT_OF(lines), "", first, full);
    for (int z = 0; z < OST_COUNT_OF(zones); z++) {
        print_lines(document, &zones[z], 1, "", first, full);
        print_lines(document, zone_lines, OST_COUNT_OF(zone_lines),
                    z ? "grey_zone.outside" : "grey_zone.inside", first, full);
    }
    if (second) {
        ost_document_heading(document, "Paired comparison of the ROC curves (DeLong)");
        ost_document_say(document, NULL, "On the %.0f lesions that have both, %s has an AUC of %s.",
                         ost_number_at(second, "n"), ost_text_at(second, "column"),
                         ost_document_number(document, ost_json_at(second, "auc"), 1, 3));
        ost_document_say(document, NULL, "That of %s differs from it by %s; p-value %s.",
                         ost_text_at(first, "column"),
                         ost_document_number(document, ost_json_at(second, "auc_difference"), 1, 3),
                         p_value(document, ost_json_at(second, "p")));
    }
}

static void print_remarks(ost_document *document, const json_t *remarks, const char *style) {
    size_t index;
    const json_t *remark;
    json_array_foreach(remarks, index, remark) {
        ost_document_say(document, style, "%s", ost_text_at(remark, "message"));
    }
}

// The command prints the warnings itself.
void ost_appraisal_open(ost_document *document, const ost_appraisal *appraisal) {
    if (json_is_true(ost_json_at(appraisal->result, "simulated_reference"))) {
        ost_document_say(document, "warning",
                         "SIMULATED: the reference FFR here is computed, and no wire measured it.");
    }
    if (document->is_page) {
        print_remarks(document, ost_json_at(appraisal->result, "warnings"), "warning");
        ost_document_break(document);
        fprintf(document->out, "<div class=\"plots\">\n%s%s%s</div>\n", appraisal->plots.svg[OST_SCATTER],
                appraisal->plots.svg[OST_BLAND_ALTMAN], appraisal->plots.svg[OST_ROC]);
        ost_document_say(
            document, "note",
            "The scatter plot has the line of identity, the least-squares line, the threshold (dashed) "
            "and the grey zone (shaded). The mark on a ROC curve is the threshold.");
    }
}

// A page gets passed around, so it names no case.
static void print_unmatched(ost_document *document, const json_t *unmatched) {
    size_t count = document->is_page ? 0 : json_array_size(unmatched);
    if (count) {
        ost_document_heading(document, "Unmatched rows");
    }
    for (size_t i = 0; i < count && i < MOST_UNMATCHED; i++) {
        const json_t *row = json_array_get(unmatched, i);
        ost_document_say(document, NULL, "  %s, line %.0f (%s %s): %s", ost_text_at(row, "file"),
                         ost_number_at(row, "line"), ost_text_at(row, "case"),
                         ost_text_at(row, *ost_text_at(row, "lesion") ? "lesion" : "vessel"),
                         ost_text_at(row, "reason"));
    }
    if (count > MOST_UNMATCHED) {
        ost_document_say(document, NULL, "  The JSON lists %zu more.", count - MOST_UNMATCHED);
    }
}

void ost_appraisal_close(ost_document *document, const ost_appraisal *appraisal) {
    const json_t *result = appraisal->result;
    print_unmatched(document, ost_json_at(result, "unmatched"));
    ost_document_heading(document, "Notes");
    print_remarks(document, ost_json_at(result, "notes"), "note");
    ost_document_say(document, "note",
                     "An FFR of %.2f or less is positive. Brackets hold 95%% intervals, %s%s.",
                     ost_number_at(result, "threshold"),
                     json_is_true(ost_json_at(result, "clustered")) ? "clustered by the column "
                                                                    : "with lesions taken as independent",
                     ost_text_at(result, "patient_column"));
    if (document->is_page) {
        ost_document_say(
            document, "note",
            "Intervals: Clopper-Pearson for sensitivity, specificity and accuracy; Mercaldo's logit for "
            "predictive values; DeLong for the AUC; Fisher's z for r and concordance. Discrepancy is the "
            "mean "
            "of |predicted - measured| / measured.");
    }
    ost_document_say(document, "note", "Ostium %s. Research software, not a medical device.",
                     ost_text_at(result, "version"));
}

void ost_evaluation_compose(ost_document *document, const void *subject) {
    const ost_appraisal *appraisal = subject;
    const json_t *result = appraisal->result;
    ost_document_say(document, "lead", "%s against %s: %.0f lesions, %.0f of them positive.",
                     ost_text_at(result, "column"), ost_text_at(result, "measured_column"),
                     ost_number_at(result, "n"),
                     ost_number_at(result, "counts.tp") + ost_number_at(result, "counts.fn"));
    if (document->is_page) {
        ost_document_say(document, NULL, "Accuracy, %%: %s. AUC: %s. Bias: %s.",
                         ost_document_number(document, ost_json_at(result, "accuracy"), 100, 1),
                         ost_document_number(document, ost_json_at(result, "auc"), 1, 3),
                         ost_document_number(document, ost_json_at(result, "bland_altman.bias"), 1, 3));
    }
    ost_appraisal_open(document, appraisal);
    ost_appraisal_tabulate(document, result, ost_json_at(result, "comparison"));
    ost_appraisal_close(document, appraisal);
}
