// The command line of `ostium`.
#ifndef OST_CLI_COMMAND_H
#define OST_CLI_COMMAND_H

#include <ostium/ostium.h>
#include <stdio.h>

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2, MAX_INPUTS = 16384 };

typedef struct command {
    const char *name, *arguments, *purpose;
    ost_command id;
    bool names_file;   // -o may name its main file, and `work` gets that name or NULL
    const char *input; // what it needs, or NULL if it takes none
    // One of these; the second for a command that stores its work as it goes.
    ost_status (*make)(const char *const *, int, const ost_options *, ost_study **, ost_error *);
    ost_status (*work)(const char *const *, int, const char *, const ost_options *, ost_study **,
                       ost_error *);
} command;

typedef struct invocation {
    const command *command;
    ost_options options;
    int input_count;
    const char *inputs[MAX_INPUTS];
    const char *folder; // or NULL
    bool wants_json, wants_help;
} invocation;

extern const command commands[];            // ends with one that has no name
extern const ost_option_info own_options[]; // those that the library does not know; it ends likewise

const command *find_command(const char *name);

// Reads the words after the command's name.
ost_status parse_arguments(int count, char **words, invocation *call, ost_error *error);

// Of one command, or of the program if `which` is NULL.
void print_help(FILE *out, const command *which);

void print_manual(FILE *out);

// Shows the progress of a long run, and makes Ctrl-C cancel it instead of killing it.
void watch_progress(ost_options *options);
void clear_progress(void);

#endif
