// The page's views of the CT: each vessel straightened, and sections through each lesion.
#ifndef OST_REPORT_PAGE_SCAN_H
#define OST_REPORT_PAGE_SCAN_H

#include "report/findings.h"

// The Scan of web/types.js, for the first `most_vessels`; null without an image. The caller releases *views.
ost_status ost_page_scan_make(const ost_findings *findings, int most_vessels, json_t **views,
                              ost_error *error);

#endif
