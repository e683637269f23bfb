// The man page, from the tables that drive the help.
#include "command.h"

static void print_line(FILE *out, const char *text) {
    fputs("\\&", out); // so that no text is taken for a request
    for (; *text; text++) {
        fprintf(out, *text == '-' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const ost_option_info *option) {
    char line[512];
    snprintf(line, sizeof line, "--%s %s", option->name, option->value);
    fputs(".TP\n.B\n", out);
    print_line(out, line);
    snprintf(line, sizeof line, option->default_text[0] ? "%s [%s]." : "%s.", option->help,
             option->default_text);
    print_line(out, line);
    const char *separator = "For: ";
    for (const command *known = commands; known->name; known++) {
        if (option->commands & known->id) {
            fprintf(out, "%s%s", separator, known->name);
            separator = ", ";
        }
    }
    fputs(".\n", out);
}

void print_manual(FILE *out) {
    fprintf(out, ".TH OSTIUM 1 \"\" \"Ostium %s\"\n", ost_version());
    fputs(".SH NAME\nostium \\- blood pressure and fractional flow reserve (FFR) along coronary arteries\n"
          ".SH DESCRIPTION\nOstium is research software, not a medical device. Positions are in mm in the "
          "LPS frame.\n"
          ".SH COMMANDS\n",
          out);
    for (const command *known = commands; known->name; known++) {
        fprintf(out, ".TP\n.B ostium %s\n", known->name);
        print_line(out, known->arguments);
        fputs(".br\n", out);
        print_line(out, known->purpose);
    }
    fputs(".SH OPTIONS\n", out);
    for (const ost_option_info *option = own_options; option->name; option++) {
        print_option(out, option);
    }
    for (int i = 0; ost_option_at(i); i++) {
        print_option(out, ost_option_at(i));
    }
    fputs(".SH EXIT STATUS\n0 when done, 1 for bad input or a failed solve, and 2 for wrong usage.\n"
          ".SH SEE ALSO\nThe manual in share/doc/ostium.\n",
          out);
}
