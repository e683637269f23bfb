// A study's report.html.
#ifndef OST_STUDY_PAGE_H
#define OST_STUDY_PAGE_H

#include "study/study.h"

ost_status ost_study_page_write(const void *subject, const char *path, ost_error *error);

#endif
