// report.html: one file that holds the viewer and all that it shows. docs/report.md describes it.
#ifndef OST_REPORT_PAGE_H
#define OST_REPORT_PAGE_H

#include "io/file.h"
#include "report/findings.h"

// `result` is result.json's contents, cleared of all that might identify a patient. It is edited.
ost_status ost_page_write(const ost_findings *findings, json_t *result, const char *path, ost_error *error);

// The parts of any page in the report's style, which loads nothing. The last closes the file, and passes on
// `status` if that is a failure.
ost_status ost_page_begin(ost_output *output, const char *path, const char *title, const char *body,
                          ost_error *error);
ost_status ost_page_put_json(ost_output *output, const char *name, const json_t *value, ost_error *error);
ost_status ost_page_end(ost_output *output, ost_status status, const char *script, ost_error *error);

#endif
