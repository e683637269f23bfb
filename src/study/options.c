// Options from text, one at a time.
#include "base/arena.h"
#include "io/file.h"
#include "io/json.h"
#include "io/markups.h"
#include "io/text.h"
#include "study/option_table.h"

#include <math.h>
#include <string.h>

const ost_option_info *ost_option_at(int index) {
    return index >= 0 && index < ost_option_count ? &ost_option_table[index].info : NULL;
}

// The choice at `index` in "a|b|c", and its length; NULL past the last.
static const char *choice_at(const char *choices, int index, int *length) {
    for (; index > 0 && choices; index--) {
        choices = strchr(choices, '|');
        choices = choices ? choices + 1 : NULL;
    }
    *length = choices ? (int)strcspn(choices, "|") : 0;
    return index < 0 ? NULL : choices;
}

static bool has_auto(const ost_option *option) {
    return strcmp(option->info.default_text, "auto") == 0;
}

static double auto_value(const ost_option *option) {
    return option->low <= 0 ? -1 : 0;
}

static double number_in(const ost_options *options, const ost_option *option) {
    const void *field = (const char *)options + option->offset;
    return option->kind == OST_OPTION_NUMBER ? *(const double *)field : *(const int *)field;
}

static ost_status check_range(const ost_option *option, double value, ost_error *error) {
    if (!(value >= option->low && value <= option->high)) {
        return ost_fail(error, OST_BAD_OPTION, "--%s is %g, outside %g to %g; give it as %s",
                        option->info.name, value, option->low, option->high, option->info.value);
    }
    return OST_OK;
}

static ost_status set_number(const ost_option *option, const char *text, void *field, ost_error *error) {
    double value = auto_value(option);
    if (!has_auto(option) || !ost_same_text(text, "auto")) {
        if (ost_parse_numbers(text, &value, 1) != 1 ||
            (option->kind == OST_OPTION_INTEGER && value != floor(value))) {
            return ost_fail(error, OST_BAD_OPTION, "--%s takes %s, not \"%s\"", option->info.name,
                            option->kind == OST_OPTION_INTEGER ? "a whole number"
                                                               : "a number with a decimal point and no unit",
                            text);
        }
        OST_TRY(check_range(option, value, error));
    }
    if (option->kind == OST_OPTION_INTEGER) {
        *(int *)field = (int)value;
    } else {
        *(double *)field = value;
    }
    return OST_OK;
}

static ost_status set_choice(const ost_option *option, const char *text, int *field, ost_error *error) {
    const char *choice;
    for (int index = 0, length; (choice = choice_at(option->info.value, index, &length)); index++) {
        if (strlen(text) == (size_t)length && ost_starts_with(choice, text)) {
            *field = index;
            return OST_OK;
        }
    }
    return ost_fail(error, OST_BAD_OPTION, "--%s takes one of %s, not \"%s\"", option->info.name,
                    option->info.value, text);
}

static ost_status add_position(const ost_option *option, const char *text, ost_positions *positions,
                               ost_error *error) {
    if (ost_has_suffix(text, ".json") || ost_has_suffix(text, ".fcsv")) {
        return ost_markups_read(text, positions, error);
    }
    if (positions->count == OST_MAX_OSTIA) {
        return ost_fail(error, OST_BAD_OPTION, "--%s can be given at most %d times", option->info.name,
                        OST_MAX_OSTIA);
    }
    if (ost_parse_numbers(text, positions->mm[positions->count], 3) != 3) {
        return ost_fail(error, OST_BAD_OPTION,
                        "--%s takes X,Y,Z in LPS millimetres, or a .mrk.json or .fcsv file, not \"%s\"",
                        option->info.name, text);
    }
    positions->count++;
    return OST_OK;
}

static bool is_stent(const ost_stent *stent) {
    return memchr(stent->vessel, 0, sizeof stent->vessel) && stent->from_mm >= 0 &&
           stent->to_mm > stent->from_mm && stent->to_mm < 1e5 &&
           (stent->diameter_mm == 0 || (stent->diameter_mm >= 0.5 && stent->diameter_mm <= 12));
}

static ost_status add_stent(const char *text, ost_stents *stents, ost_error *error) {
    if (stents->count == OST_MAX_STENTS) {
        return ost_fail(error, OST_BAD_OPTION, "--stent can be given at most %d times", OST_MAX_STENTS);
    }
    ost_stent stent = {0};
    int used = 0;
    locale_t previous = ost_enter_c_locale();
    // NOLINTNEXTLINE(cert-err34-c): is_stent checks the values
    sscanf(text, " %31[^: ] :%lf -%lf %n:%lf %n", stent.vessel, &stent.from_mm, &stent.to_mm, &used,
           &stent.diameter_mm, &used);
    ost_leave_c_locale(previous);
    if (used == 0 || text[used] || !is_stent(&stent)) {
        return ost_fail(error, OST_BAD_OPTION,
                        "--stent takes VESSEL:FROM-TO in mm from the ostium, such as LAD:22-40, and then "
                        "perhaps :DIAMETER from 0.5 to 12 mm; not \"%s\"",
                        text);
    }
    stents->at[stents->count++] = stent;
    return OST_OK;
}

static ost_status set_text(const ost_option *option, const char *text, char *field, ost_error *error) {
    size_t used = option->kind == OST_OPTION_LIST && *text ? strnlen(field, option->size - 1) : 0;
    return used + (size_t)snprintf(field + used, option->size - used, "%s%s", used ? "," : "", text) <
                   option->size
               ? OST_OK
               : ost_fail(error, OST_BAD_OPTION, "--%s is over %zu characters long", option->info.name,
                          option->size - 1);
}

static bool is_repeatable(const ost_option *option) {
    return option->kind == OST_OPTION_POSITIONS || option->kind == OST_OPTION_STENTS ||
           option->kind == OST_OPTION_LIST;
}

ost_status ost_options_set(ost_options *options, const char *name, const char *value, ost_error *error) {
    static const char *const synonyms[][2] = {{"hematocrit", "haematocrit"},
                                              {"cluster", "patient"},
                                              {"group", "patient"},
                                              {"simulated", "predicted"}};
    for (int s = 0; s < OST_COUNT_OF(synonyms); s++) {
        name = ost_same_text(name, synonyms[s][0]) ? synonyms[s][1] : name;
    }
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        bool is_named =
            ost_same_text_ignoring(name, option->info.name, "-_ ") || ost_same_text(name, option->info.key);
        if (!is_named || option->offset >= options->size) {
            continue;
        }
        void *field = (char *)options + option->offset;
        if (!value) {
            memset(field, 0, is_repeatable(option) ? option->size : 0);
            return OST_OK;
        }
        switch (option->kind) {
        case OST_OPTION_NUMBER:
        case OST_OPTION_INTEGER:
            return set_number(option, value, field, error);
        case OST_OPTION_CHOICE:
            return set_choice(option, value, field, error);
        case OST_OPTION_POSITIONS:
            return add_position(option, value, field, error);
        case OST_OPTION_STENTS:
            return add_stent(value, field, error);
        case OST_OPTION_TEXT:
        case OST_OPTION_LIST:
            return set_text(option, value, field, error);
        }
    }
    return ost_fail(error, OST_BAD_OPTION, "there is no option called \"%s\"", name);
}

size_t ost_options_size(void) {
    return sizeof(ost_options);
}

void ost_options_set_array(ost_options *options, const ost_array *array) {
    options->array = array;
}

void ost_options_init_sized(ost_options *options, size_t size) {
    memset(options, 0, size);
    options->size = size;
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        if (option->info.default_text[0]) {
            ost_options_set(options, option->info.name, option->info.default_text, NULL);
        }
    }
}

static ost_status check_option(const ost_options *options, const ost_option *option, ost_error *error) {
    const void *field = (const char *)options + option->offset;
    const ost_positions *positions = field;
    const ost_stents *stents = field;
    int length;
    switch (option->kind) {
    case OST_OPTION_NUMBER:
    case OST_OPTION_INTEGER:
        return has_auto(option) && number_in(options, option) == auto_value(option)
                   ? OST_OK
                   : check_range(option, number_in(options, option), error);
    case OST_OPTION_CHOICE:
        return choice_at(option->info.value, *(const int *)field, &length)
                   ? OST_OK
                   : ost_fail(error, OST_BAD_OPTION, "%s is not one of %s", option->info.key,
                              option->info.value);
    case OST_OPTION_TEXT:
    case OST_OPTION_LIST:
        return memchr(field, 0, option->size)
                   ? OST_OK
                   : ost_fail(error, OST_BAD_OPTION, "%s has no terminating NUL", option->info.key);
    case OST_OPTION_STENTS:
        for (int s = 0; s != stents->count; s++) {
            if (s == OST_MAX_STENTS || !is_stent(&stents->at[s])) {
                return ost_fail(error, OST_BAD_OPTION,
                                "stent %d of %d has no valid vessel, range or diameter", s + 1,
                                stents->count);
            }
        }
        return OST_OK;
    case OST_OPTION_POSITIONS:
        if (positions->count < 0 || positions->count > OST_MAX_OSTIA) {
            return ost_fail(error, OST_BAD_OPTION, "%s has %d positions, and takes 0 to %d", option->info.key,
                            positions->count, OST_MAX_OSTIA);
        }
        for (int n = 0; n < 3 * positions->count; n++) {
            OST_TRY(check_range(option, positions->mm[n / 3][n % 3], error));
        }
    }
    return OST_OK;
}

ost_status ost_options_adopt(const ost_options *given, ost_options *options, ost_error *error) {
    ost_options_init(options);
    if (given && (given->size < offsetof(ost_options, label) || given->size > sizeof *options)) {
        return ost_fail(error, OST_BAD_OPTION,
                        "the options were not filled by this version's ost_options_init");
    }
    if (given) {
        memcpy(options, given, given->size);
        options->size = sizeof *options;
    }
    for (int i = 0; i < ost_option_count; i++) {
        OST_TRY(check_option(options, &ost_option_table[i], error));
    }
    return OST_OK;
}

static json_t *value_json(const ost_options *options, const ost_option *option) {
    const void *field = (const char *)options + option->offset;
    if (option->kind == OST_OPTION_TEXT || option->kind == OST_OPTION_LIST) {
        return ost_json_text(field);
    }
    if (option->kind == OST_OPTION_CHOICE) {
        int length;
        const char *choice = choice_at(option->info.value, *(const int *)field, &length);
        return json_stringn(choice, (size_t)length);
    }
    if (option->kind == OST_OPTION_POSITIONS) {
        const ost_positions *positions = field;
        json_t *list = json_array();
        for (int p = 0; p < positions->count; p++) {
            json_array_append_new(
                list, json_pack("[fff]", positions->mm[p][0], positions->mm[p][1], positions->mm[p][2]));
        }
        return list;
    }
    if (option->kind == OST_OPTION_STENTS) {
        const ost_stents *stents = field;
        json_t *list = json_array();
        for (const ost_stent *stent = stents->at; stent < stents->at + stents->count; stent++) {
            json_array_append_new(
                list, json_sprintf(stent->diameter_mm > 0 ? "%s:%.10g-%.10g:%.10g" : "%s:%.10g-%.10g",
                                   stent->vessel, stent->from_mm, stent->to_mm, stent->diameter_mm));
        }
        return list;
    }
    double value = number_in(options, option);
    if (has_auto(option) && value == auto_value(option)) {
        return json_string("auto");
    }
    return option->kind == OST_OPTION_INTEGER ? json_integer((json_int_t)value) : json_real(value);
}

json_t *ost_options_json(const ost_options *options, ost_command command) {
    json_t *settings = json_object();
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        if (option->info.commands & command) {
            json_object_set_new(settings, option->info.key, value_json(options, option));
        }
    }
    return settings;
}
