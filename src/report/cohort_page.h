// index.html: a batch's cases, those that need a look first. web/cohort.js draws it.
#ifndef OST_REPORT_COHORT_PAGE_H
#define OST_REPORT_COHORT_PAGE_H

#include "anatomy/tree.h"
#include "io/json.h"

extern const char *const ost_main_vessels[]; // ends with NULL

// The centerlines as the report first shows them, on a square of 100. Each vessel is "NAME:ostium:PATH" or
// "NAME::PATH", with an SVG path, and semicolons part them.
json_t *ost_tree_sketch(const ost_tree *tree);

// The subject is the JSON that web/cohort.js describes.
ost_status ost_cohort_page_write(const void *subject, const char *path, ost_error *error);

#endif
