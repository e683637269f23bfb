// A study's report.html.
#ifndef OST_STUDY_PAGE_H
#define OST_STUDY_PAGE_H

#include "study/study.h"

ost_status ost_study_page_write(const void *subject, const char *path, ost_error *error);

// A copy of the result's warnings, in words that a page may show.
json_t *ost_study_page_warnings(const ost_study *study);

#endif
