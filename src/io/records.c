#include "io/records.h"

#include "io/file.h"

#include <string.h>

static void write_text(ost_output *output, const char *text) {
    bool is_unsafe = *text && strchr("=+-@#\t\r\n ", *text); // readers take # for a comment
    const char *quote = strpbrk(text, ",;\"\t\r\n|") ? "\"" : "";
    ost_output_print(output, "%s%s", quote, is_unsafe ? "'" : "");
    for (; *text; text++) {
        ost_output_write(output, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    }
    ost_output_print(output, "%s", quote);
}

ost_status ost_records_write(const void *subject, const char *path, ost_error *error) {
    const ost_records *records = subject;
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    for (const char *const *column = records->columns; *column; column++) {
        write_text(&output, *column);
        ost_output_write(&output, column[1] ? "," : "\n", 1);
    }
    size_t index;
    const json_t *row;
    json_array_foreach(records->rows, index, row) {
        for (const char *const *column = records->columns; *column; column++) {
            const json_t *cell = json_object_get(row, *column);
            if (json_is_string(cell)) {
                write_text(&output, json_string_value(cell));
            } else if (json_is_number(cell)) {
                ost_output_print(&output, "%.10g", json_number_value(cell));
            }
            ost_output_write(&output, column[1] ? "," : "\n", 1);
        }
    }
    return ost_output_close(&output, error);
}
