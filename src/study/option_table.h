// The one declaration of each option. It drives parsing, help, settings files and result.json.
#ifndef OST_STUDY_OPTION_TABLE_H
#define OST_STUDY_OPTION_TABLE_H

#include <jansson.h>
#include <ostium/options.h>

typedef enum ost_option_kind {
    OST_OPTION_NUMBER,    // double; a default of "auto" is stored as 0, or as -1 if 0 is in range
    OST_OPTION_INTEGER,   // int; likewise
    OST_OPTION_CHOICE,    // an enum, numbered in the order of info.value
    OST_OPTION_TEXT,      // char[size]
    OST_OPTION_LIST,      // likewise; each use adds to it after a comma, and "" empties it
    OST_OPTION_POSITIONS, // ost_positions; each use adds to it
    OST_OPTION_STENTS,    // ost_stents; likewise
} ost_option_kind;

typedef struct ost_option {
    ost_option_info info;
    ost_option_kind kind;
    size_t offset, size; // of its field in ost_options
    double low, high;    // of a number; tight enough to catch a wrong unit
} ost_option;

extern const ost_option ost_option_table[];
extern const int ost_option_count;

// Copies a caller's options, of whatever version, and checks them. NULL gives the defaults.
ost_status ost_options_adopt(const ost_options *given, ost_options *options, ost_error *error);

// The options that `command` uses, as ost_options_read takes them.
json_t *ost_options_json(const ost_options *options, ost_command command);

#endif
