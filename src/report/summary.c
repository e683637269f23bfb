// The results for the terminal. They are read from the JSON, so that the two cannot disagree.
#include "report/findings.h"

#include <stdio.h>
#include <stdlib.h>

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// A column of 9 characters, or nothing if the command gives no such value.
static void print_value(FILE *out, const json_t *object, const char *key, int decimals) {
    const json_t *value = json_object_get(object, key);
    if (value) {
        fprintf(out, json_is_null(value) ? "        ?" : " %8.*f", decimals, json_number_value(value));
    }
}

// The mark goes by the value as it is printed, so that no 0.80 lacks it.
static void print_ratios(FILE *out, const json_t *object) {
    const json_t *ffr = json_object_get(object, "ffr");
    print_value(out, object, "resting_pd_pa", 2);
    print_value(out, object, "ffr", 2);
    fputs(json_is_number(ffr) && json_number_value(ffr) < OST_ISCHAEMIC_FFR + 0.005 ? " *" : "", out);
}

static void print_vessels(FILE *out, const json_t *result, bool has_flow) {
    size_t index;
    const json_t *item;
    json_array_foreach(json_object_get(result, "trees"), index, item) {
        const json_t *at = json_object_get(item, "ostium_mm");
        fprintf(out, "Ostium, %s: (%.1f, %.1f, %.1f) mm\n", text_of(item, "name"),
                json_number_value(json_array_get(at, 0)), json_number_value(json_array_get(at, 1)),
                json_number_value(json_array_get(at, 2)));
    }
    fprintf(out, "Dominance: %s\n\nVessel    Tree     Length Diameter%s\n%23smm       mm%s\n",
            text_of(result, "dominance"), has_flow ? "     Flow    Pd/Pa      FFR" : "", "",
            has_flow ? "     mL/s   at end   at end" : "");
    json_array_foreach(json_object_get(result, "vessels"), index, item) {
        fprintf(out, "%-9s %-6s", text_of(item, "name"), text_of(item, "tree"));
        print_value(out, item, "length_mm", 0);
        print_value(out, item, "reference_diameter_mm", 1);
        print_value(out, item, "flow_ml_s", 2);
        print_ratios(out, item);
        fputs(json_is_true(json_object_get(item, "cut_off")) ? "  cut off\n" : "\n", out);
    }
}

// What else is known of a lesion, on a line of its own.
static void print_estimates(FILE *out, const json_t *lesion) {
    double refined, before, low, high, chance, treated;
    const char *cause;
    int width = 0;
    if (json_unpack((json_t *)lesion, "{sF}", "ffr_before", &before) == 0) {
        width += fprintf(out, "  before stenting %.2f;", before);
    }
    if (json_unpack((json_t *)lesion, "{s{sFsF} sF ss}", "ffr_interval", "low", &low, "high", &high,
                    "probability_ischaemic", &chance, "main_uncertainty", &cause) == 0) {
        width += fprintf(out, "  90%% interval %.2f to %.2f, most from %s; chance of 0.80 or less %.0f%%;",
                         low, high, cause, 100 * chance);
    }
    if (json_unpack((json_t *)lesion, "{s{sF}}", "if_treated", "ffr", &treated) == 0) {
        width += fprintf(out, "%s %.2f if treated alone", width ? "" : " ", treated);
    }
    fputs(width ? "\n" : "", out);
    if (json_unpack((json_t *)lesion, "{sF}", "refined_ffr", &refined) == 0) {
        fprintf(out, "  refined FFR %.2f%s\n", refined, refined < OST_ISCHAEMIC_FFR + 0.005 ? " *" : "");
    }
}

static void print_lesions(FILE *out, const json_t *lesions, bool has_flow) {
    if (json_array_size(lesions) == 0) {
        fputs("\nNo lesion found.\n", out);
        return;
    }
    fprintf(out, "\nLesion          At      MLD Stenosis   Length%s\n%16smm       mm        %%       mm\n",
            has_flow ? "    Pd/Pa      FFR" : "", "");
    size_t index, f;
    const json_t *item, *feature;
    json_array_foreach(lesions, index, item) {
        fprintf(out, "%-9s", text_of(item, "id"));
        print_value(out, item, "distance_mm", 1);
        print_value(out, item, "mld_mm", 2);
        print_value(out, item, "diameter_stenosis_pct", 0);
        print_value(out, item, "length_mm", 1);
        print_ratios(out, item);
        json_array_foreach(json_object_get(item, "features"), f, feature) {
            fprintf(out, "%s%s", f ? ", " : "  ", json_string_value(feature));
        }
        fputs("\n", out);
        print_estimates(out, item);
    }
}

static void print_network(FILE *out, const json_t *result) {
    size_t index;
    const json_t *item;
    fprintf(out, "%-32s    Start      End     Flow   End to\n%37smmHg     mmHg     mL/s    inlet\n", "Vessel",
            "");
    json_array_foreach(json_object_get(result, "vessels"), index, item) {
        fprintf(out, "%-32s", text_of(item, "name"));
        print_value(out, item, "start_pressure_mmhg", 2);
        print_value(out, item, "end_pressure_mmhg", 2);
        print_value(out, item, "flow_ml_s", 3);
        print_value(out, item, "ffr", 3);
        fputs("\n", out);
    }
    fputs("\nAll are means over the last cycle.\n", out);
}

static void print_cohort(FILE *out, const json_t *result) {
    size_t index;
    const json_t *wire;
    json_array_foreach(json_object_get(result, "wires"), index, wire) {
        const json_t *ffr = json_object_get(wire, "ffr");
        fprintf(out,
                json_is_null(ffr) ? "Wire in %s at %.1f mm: FFR ?\n" : "Wire in %s at %.1f mm: FFR %.2f\n",
                text_of(wire, "vessel"), json_number_value(json_object_get(wire, "distance_mm")),
                json_number_value(ffr));
    }
    const char *verdict;
    double patients, before, after;
    if (json_unpack((json_t *)result, "{s{ss sF sF sF}}", "refinement", "verdict", &verdict, "patients",
                    &patients, "rmse_before", &before, "rmse_after", &after) == 0) {
        fprintf(out, "On %.0f patients of its cohort the refinement %s: RMSE %.3f before, %.3f after.\n",
                patients, verdict, before, after);
    }
}

static void print_patient(FILE *out, const json_t *result) {
    bool has_flow = json_object_get(result, "solver");
    print_vessels(out, result, has_flow);
    print_lesions(out, json_object_get(result, "lesions"), has_flow);
    fputs(has_flow ? "\n* 0.80 or less.  ? Cannot be known.  Pd/Pa is at rest.\n" : "\n", out);
    print_cohort(out, result);
}

const char *ost_summary_text(ost_arena *arena, const json_t *result) {
    char *text = NULL;
    size_t size, index;
    FILE *out = open_memstream(&text, &size);
    if (!out) {
        return NULL;
    }
    (json_object_get(result, "trees") ? print_patient : print_network)(out, result);
    if (json_is_true(json_object_get(json_object_get(result, "estimates"), "anchored"))) {
        fputs("Intervals and what-ifs come from 1D solves anchored to this model's result.\n", out);
    }
    const json_t *note;
    json_array_foreach(json_object_get(result, "notes"), index, note) {
        fprintf(out, "%s\n", text_of(note, "message"));
    }
    fputs("Research software, not a medical device.\n", out);
    const char *kept = fclose(out) == 0 ? ost_arena_format(arena, "%s", text) : NULL;
    free(text);
    return kept;
}
