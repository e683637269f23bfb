// What the page may show of result.json. The page gets passed around, and a file's or a segment's name may
// be a patient's, so no text that came from the user or the input goes in.
#include "study/page.h"

#include "report/page.h"
#include "study/option_table.h"

#include <string.h>

// The remarks that quote such text.
static const struct {
    const char *code, *message;
} reworded[] = {
    {"nifti_forms_differ", "The file's sform and qform place it differently. Check that the results lie on "
                           "the image; result.json says which was used."},
    {"lines_ignored", "A file has both a surface and lines; the surface was used."},
    {"labels_chosen", "The mask has several labels; result.json says which were taken as the lumen."},
};

static void reword(json_t *remarks) {
    size_t index;
    json_t *remark;
    json_array_foreach(remarks, index, remark) {
        for (int r = 0; r < OST_COUNT_OF(reworded); r++) {
            if (strcmp(json_string_value(json_object_get(remark, "code")), reworded[r].code) == 0) {
                json_object_set_new(remark, "message", json_string(reworded[r].message));
            }
        }
    }
}

json_t *ost_study_page_warnings(const ost_study *study) {
    json_t *warnings = json_deep_copy(json_object_get(study->result, "warnings"));
    reword(warnings);
    return warnings;
}

// Of free text, only whether it was given.
static json_t *describe_settings(const json_t *settings) {
    json_t *list = json_array();
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        const ost_option_info *info = &option->info;
        json_t *value = json_object_get(settings, info->key);
        if (value) {
            bool is_text = (option->kind == OST_OPTION_TEXT || option->kind == OST_OPTION_LIST) &&
                           json_string_length(value) > 0;
            json_array_append_new(list, json_pack("{ss ss ss ss so}", "name", info->name, "key", info->key,
                                                  "help", info->help, "default", info->default_text, "value",
                                                  is_text ? json_string("given") : json_incref(value)));
        }
    }
    return list;
}

ost_status ost_study_page_write(const void *subject, const char *path, ost_error *error) {
    const ost_study *study = subject;
    json_auto_t *result = json_deep_copy(study->result);
    if (json_object_set_new(result, "settings", describe_settings(json_object_get(result, "settings")))) {
        return ost_out_of_memory(error);
    }
    size_t index;
    json_t *input;
    json_array_foreach(json_object_get(result, "inputs"), index, input) {
        json_object_del(input, "file");
    }
    json_object_del(result, "faces");
    json_object_del(json_object_get(result, "corrections"), "reason");
    reword(json_object_get(result, "warnings"));
    reword(json_object_get(result, "notes"));
    return ost_page_write(&study->findings, result, path, error);
}
