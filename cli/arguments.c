#include "command.h"

#include <string.h>

static void print_option(FILE *out, const char *name, const char *value, const char *help,
                         const char *default_text) {
    int width = fprintf(out, "  %s%s %s", name[0] == '-' ? "" : "--", name, value);
    fprintf(out, "%*s%s", width < 40 ? 42 - width : 2, "", help);
    fprintf(out, default_text[0] ? " [%s]\n" : "%s\n", default_text);
}

void print_help(FILE *out, const command *which) {
    if (!which) {
        fputs("Ostium computes blood pressure and fractional flow reserve (FFR) along coronary arteries.\n"
              "It is research software, not a medical device.\n\n",
              out);
        for (const command *known = commands; known->name; known++) {
            fprintf(out, "  ostium %s %s\n      %s\n", known->name, known->arguments, known->purpose);
        }
        fputs("  ostium COMMAND --help\n  ostium --version\n", out);
        return;
    }
    fprintf(out, "Usage: ostium %s %s\n%s\n\n", which->name, which->arguments, which->purpose);
    print_option(out, "-o, --output", which->names_file ? "FILE|DIR" : "DIR", "Where the results go",
                 which->id == OST_COMMAND_PHANTOM ? "phantom_SEED" : "named after the input");
    print_option(out, "json", "", "Print the JSON in place of the summary", "");
    print_option(out, "settings", "FILE", "Options and patient values as JSON; flags overrule it", "");
    const ost_option_info *option;
    for (int i = 0; (option = ost_option_at(i)); i++) {
        if (option->commands & which->id) {
            print_option(out, option->name, option->value, option->help, option->default_text);
        }
    }
}

static ost_status misuse(ost_error *error, const char *format, const char *word) {
    snprintf(error->message, sizeof error->message, format, word);
    return error->status = OST_BAD_OPTION;
}

static ost_status set_option(invocation *call, const char *name, const char *value, ost_error *error) {
    const ost_option_info *option;
    unsigned users = 0; // commands may each have a row for one option
    for (int i = 0; (option = ost_option_at(i)); i++) {
        users |= strcmp(option->name, name) == 0 ? option->commands : 0;
    }
    if (users && !(users & call->command->id)) {
        return misuse(error, "this command does not use --%s", name);
    }
    return ost_options_set(&call->options, name, value, error);
}

// The first pass leaves the options but --settings to the second, so that flags overrule the file
// wherever they stand.
static ost_status parse_pass(int count, char **words, bool is_first, invocation *call, ost_error *error) {
    ost_status status = OST_OK;
    bool has_options = true;
    call->input_count = 0;
    for (int w = 0; w < count && status == OST_OK; w++) {
        const char *word = words[w];
        if (!has_options || word[0] != '-') {
            if (!is_first && (!call->command->input || call->input_count == MAX_INPUTS)) {
                return misuse(error, "\"%s\" is one input too many", word);
            }
            call->inputs[call->input_count++ % MAX_INPUTS] = word;
        } else if (strcmp(word, "--") == 0) {
            has_options = false;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            call->wants_help = true;
            return OST_OK;
        } else if (strcmp(word, "--json") == 0) {
            call->wants_json = true;
        } else {
            char name[64];
            const char *dashless = word + strspn(word, "-"), *equals = strchr(dashless, '=');
            snprintf(name, sizeof name, "%.*s", (int)strcspn(dashless, "="), dashless);
            const char *value = equals ? equals + 1 : ++w < count ? words[w] : NULL;
            if (!value) {
                return misuse(error, "%s is not an option, or lacks its value", word);
            }
            if (strcmp(name, "o") == 0 || strcmp(name, "output") == 0) {
                call->folder = value;
            } else if (strcmp(name, "settings") == 0) {
                status = is_first ? ost_options_read(&call->options, value, error) : OST_OK;
            } else if (!is_first) {
                status = set_option(call, name, value, error);
            }
        }
    }
    return status;
}

// Each use of a list option adds to it, so a flag first empties what the settings file gave.
static void empty_lists(int count, char **words, ost_options *options) {
    const ost_option_info *option;
    for (int i = 0; (option = ost_option_at(i)); i++) {
        size_t length = strlen(option->name);
        for (int w = 0; w < count && strstr(option->value, ",..."); w++) {
            if (strncmp(words[w], "--", 2) == 0 && strcspn(words[w] + 2, "=") == length &&
                strncmp(words[w] + 2, option->name, length) == 0) {
                ost_options_set(options, option->name, "", NULL);
            }
        }
    }
}

ost_status parse_arguments(int count, char **words, invocation *call, ost_error *error) {
    ost_options_init(&call->options);
    ost_status status = parse_pass(count, words, true, call, error);
    if (status != OST_OK || call->wants_help) {
        return status;
    }
    empty_lists(count, words, &call->options);
    ost_positions from_file = call->options.ostia;
    call->options.ostia.count = 0;
    ost_stents stents_from_file = call->options.stents;
    call->options.stents.count = 0;
    status = parse_pass(count, words, false, call, error);
    if (call->options.ostia.count == 0) {
        call->options.ostia = from_file;
    }
    if (call->options.stents.count == 0) {
        call->options.stents = stents_from_file;
    }
    if (status == OST_OK && call->command->input && call->input_count == 0) {
        snprintf(error->message, sizeof error->message, "%s needs %s", call->command->name,
                 call->command->input);
        return error->status = OST_BAD_OPTION;
    }
    return status;
}
