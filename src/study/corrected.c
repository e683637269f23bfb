#include "study/corrected.h"

#include "anatomy/corrections/corrections.h"
#include "io/text.h"
#include "stats/cohort/cells.h"

#include <string.h>

ost_status ost_study_read_corrections(ost_study *study) {
    ost_run *run = &study->run;
    if (!*run->options.corrections ||
        !(study->command & (OST_COMMAND_FFR | OST_COMMAND_TREE | OST_COMMAND_ANGIO))) {
        return OST_OK;
    }
    ost_corrections *corrections = OST_NEW(run->arena, ost_corrections, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_TRY(ost_corrections_read(run->arena, run->options.corrections, corrections, run->error));
    run->corrections = corrections;
    ost_positions ostia = {0};
    OST_EACH_EDIT(run, OST_EDIT_OSTIUM, edit) {
        if (ostia.count == OST_MAX_OSTIA) {
            return ost_misfit(run, edit, "there can be at most %d ostia", OST_MAX_OSTIA);
        }
        memcpy(ostia.mm[ostia.count++], edit->at.axis, sizeof *ostia.mm);
    }
    run->options.ostia = ostia.count ? ostia : run->options.ostia;
    return OST_OK;
}

// Whether an entry of --wire, such as "LAD:65" or "LAD-1:+30", is in that vessel.
static bool is_wire_in(const char *entry, const char *vessel) {
    char name[OST_MAX_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entry, ":,"), entry);
    char *dash = strrchr(name, '-');
    if (dash && strspn(dash + 1, "0123456789")) {
        *dash = '\0';
    }
    return ost_same_text(ost_key_of_category(name).text, vessel);
}

ost_status ost_study_correct_wires(ost_study *study) {
    ost_run *run = &study->run;
    const ost_tree *tree = &study->untreated.tree;
    char wires[sizeof run->options.wires] = "";
    const char *vessels[OST_MOST_EDITS];
    int count = 0;
    OST_EACH_EDIT(run, OST_EDIT_WIRE, edit) {
        int point;
        OST_TRY(ost_edit_point(run, edit, tree, edit->at, &point));
        vessels[count] = tree->vessels[tree->points[point].vessel].name;
        ost_text_append(wires, sizeof wires, "%s%s:%.3f", count ? "," : "", vessels[count],
                        tree->points[point].distance_mm);
        count++;
    }
    if (count == 0) {
        return OST_OK;
    }
    for (const char *entry = run->options.wires; *entry; entry += *entry == ',') {
        const int length = (int)strcspn(entry, ",");
        bool is_replaced = false;
        for (int v = 0; v < count; v++) {
            is_replaced |= is_wire_in(entry, vessels[v]);
        }
        ost_text_append(wires, sizeof wires, "%s%.*s", is_replaced ? "" : ",", is_replaced ? 0 : length,
                        entry);
        entry += length;
    }
    memcpy(run->options.wires, wires, sizeof wires);
    return OST_OK;
}

void ost_study_record_corrections(ost_study *study) {
    ost_run *run = &study->run;
    if (!run->corrections) {
        return;
    }
    ost_corrections shown = *run->corrections;
    const char *input = json_string_value(
        json_object_get(json_array_get(json_object_get(study->result, "inputs"), 0), "checksum"));
    if (*shown.input && input && strcmp(shown.input, input) != 0) {
        ost_remark_add(
            run, OST_WARNING, "corrections_outdated",
            "The corrections were made on another input, or on this one before it changed. Check that "
            "they still hold, and save them again.");
        shown.verdict = shown.verdict == OST_REVIEW_ACCEPT ? OST_REVIEW_NONE : shown.verdict;
    }
    if (shown.verdict == OST_REVIEW_EXCLUDE) {
        ost_remark_add(run, OST_WARNING, "case_excluded",
                       "Its corrections file excludes this case, so lesions.csv has no rows.");
        json_array_clear(json_object_get(study->records, "lesions.csv"));
    }
    run->arena->failed |=
        json_object_set_new(study->result, "corrections", ost_corrections_json(&shown)) != 0;
    ost_study_add_input(study, (ost_input_file){run->options.corrections, "corrections", NULL});
}
