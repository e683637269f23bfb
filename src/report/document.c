#include "report/document.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 30, CELL_WIDTH = 27 };

static const char page_start[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n"
    "body{font:15px/1.45 system-ui,'Segoe UI',Roboto,sans-serif;color:#18212e;background:#fff;"
    "max-width:1140px;margin:auto;padding:8px 20px 32px}\n"
    "h1{font-size:20px;border-bottom:1px solid #dfe4ea;padding-bottom:8px}\n"
    "h2{font-size:16px;margin:26px 0 4px;break-after:avoid}\n"
    "p{margin:8px 0;max-width:62em;overflow-wrap:anywhere}\n"
    ".lead{font-size:18px;font-weight:600}.note{color:#5a6676;font-size:13px}\n"
    ".warning{background:#ffefc2;border-left:4px solid #b07400;padding:6px 10px}\n"
    ".table{overflow-x:auto;break-inside:avoid}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:left;padding:4px 28px 4px 0;border-bottom:1px solid #dfe4ea}\n"
    "td{white-space:nowrap}th{font-weight:400}th:first-child{min-width:13em}\n"
    "tr:first-child th{font-size:13px;font-weight:600;color:#5a6676}\n"
    ".plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(210px,1fr));gap:8px;margin-top:16px}\n"
    ".plots svg{width:100%;height:auto;break-inside:avoid}\n"
    "@media(max-width:700px){.plots{grid-template-columns:1fr}}\n"
    "</style>\n";

static const char *gather(ost_arena *arena, const char *title, ost_composer *compose, const void *subject) {
    OST_SCRATCH(scratch);
    char *text = NULL;
    size_t size;
    ost_document document = {open_memstream(&text, &size), .is_page = title, .scratch = scratch};
    if (!document.out) {
        arena->failed = true;
        return NULL;
    }
    if (title) {
        fprintf(document.out, "%s<title>%s</title></head><body>\n<h1>%s</h1>\n", page_start, title, title);
    }
    compose(&document, subject);
    ost_document_break(&document);
    fputs(title ? "</body></html>\n" : "", document.out);
    arena->failed |= fclose(document.out) != 0 || scratch->failed;
    const char *kept = arena->failed ? NULL : ost_arena_format(arena, "%s", text);
    free(text);
    return kept;
}

const char *ost_document_text(ost_arena *arena, ost_composer *compose, const void *subject) {
    return gather(arena, NULL, compose, subject);
}

const char *ost_document_page(ost_arena *arena, const char *title, ost_composer *compose,
                              const void *subject) {
    return gather(arena, title, compose, subject);
}

static char printable(char c) {
    return (char)((unsigned char)c < ' ' || c == '\x7f' ? ' ' : c);
}

void ost_markup_escape(FILE *out, const char *text) {
    for (; *text; text++) {
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", printable(*text));
    }
}

// Returns how many characters that is in a terminal.
static int put(const ost_document *document, const char *tag, const char *style, const char *text) {
    int width = 0;
    if (document->is_page) {
        fprintf(document->out, style ? "<%s class=\"%s\">" : "<%s>", tag, style);
        ost_markup_escape(document->out, text);
        fprintf(document->out, "</%s>", tag);
    }
    for (; !document->is_page && *text; text++) {
        fputc(printable(*text), document->out);
        width += (*text & 0xc0) != 0x80;
    }
    return width;
}

void ost_document_break(ost_document *document) {
    fputs(!document->is_in_table ? "" : document->is_page ? "</table></div>\n" : "\n", document->out);
    document->is_in_table = false;
}

void ost_document_heading(ost_document *document, const char *text) {
    bool is_parted = document->is_in_table;
    ost_document_break(document);
    fputs(is_parted ? "" : "\n", document->out);
    put(document, "h2", NULL, text);
    fputs("\n", document->out);
}

void ost_document_say(ost_document *document, const char *style, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ost_document_break(document);
    put(document, "p", style, text);
    fputs("\n", document->out);
}

void ost_document_row(ost_document *document, const char *first, ...) {
    const bool is_header = !document->is_in_table;
    document->is_in_table = true;
    fputs(!document->is_page ? "  "
          : is_header        ? "<div class=\"table\"><table>\n<tr>"
                             : "<tr>",
          document->out);
    int room = LABEL_WIDTH - put(document, "th", NULL, first);
    va_list cells;
    va_start(cells, first);
    for (const char *cell; (cell = va_arg(cells, const char *));) {
        fprintf(document->out, "%*s", document->is_page ? 0 : room > 1 ? room : 1, "");
        room = CELL_WIDTH - put(document, is_header ? "th" : "td", NULL, cell);
    }
    va_end(cells);
    fputs(document->is_page ? "</tr>\n" : "\n", document->out);
}

// Adding 0 takes the sign off a negative zero.
static double shown(const json_t *number, double scale, int decimals) {
    return round(json_number_value(number) * scale * pow(10, decimals)) / pow(10, decimals) + 0.0;
}

const char *ost_document_number(ost_document *document, const json_t *number, double scale, int decimals) {
    const json_t *low = json_object_get(number, "low"), *high = json_object_get(number, "high");
    const json_t *value = json_is_object(number) ? json_object_get(number, "value") : number;
    const char *text =
        json_is_number(value)
            ? ost_arena_format(document->scratch, json_is_number(low) ? "%.*f (%.*f to %.*f)" : "%.*f",
                               decimals, shown(value, scale, decimals), decimals, shown(low, scale, decimals),
                               decimals, shown(high, scale, decimals))
            : NULL;
    return text ? text : "-";
}

const json_t *ost_json_at(const json_t *root, const char *path) {
    while (*path) {
        size_t length = strcspn(path, ".");
        root = json_object_getn(root, path, length);
        path += length + (path[length] == '.');
    }
    return root;
}
