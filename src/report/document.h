// Headings, sentences and tables that are written once, and come out as plain text or as a page.
#ifndef OST_REPORT_DOCUMENT_H
#define OST_REPORT_DOCUMENT_H

#include "base/arena.h"
#include "io/json.h"

#include <stdio.h>

typedef struct ost_document {
    FILE *out;
    bool is_page, is_in_table;
    ost_arena *scratch; // for the texts of cells
} ost_document;

typedef void ost_composer(ost_document *document, const void *subject);

// What `compose` writes, and nothing around it. NULL without memory.
const char *ost_document_text(ost_arena *arena, ost_composer *compose, const void *subject);

// The same as a whole HTML page, which has no script and loads nothing.
const char *ost_document_page(ost_arena *arena, const char *title, ost_composer *compose,
                              const void *subject);

// Any text may be given to these: none of it becomes markup or a terminal's control code.
void ost_document_heading(ost_document *document, const char *text);
__attribute__((format(printf, 3, 4))) void ost_document_say(ost_document *document, const char *style,
                                                            const char *format, ...);

// A table's row: its cells, and then NULL. The first row after anything else is the header.
__attribute__((sentinel)) void ost_document_row(ost_document *document, const char *first, ...);

// Ends a table, so that markup can follow.
void ost_document_break(ost_document *document);

void ost_markup_escape(FILE *out, const char *text);

// A cell's text: a number times `scale`, with its interval if it is {value, low, high}; "-" if it is null.
const char *ost_document_number(ost_document *document, const json_t *number, double scale, int decimals);

// The value at a path such as "bland_altman.bias", or NULL.
const json_t *ost_json_at(const json_t *root, const char *path);

#endif
