// The fixed parts of report.html, which the build makes from web/.
#ifndef OST_REPORT_PAGE_ASSETS_H
#define OST_REPORT_PAGE_ASSETS_H

extern const char ost_page_style[], ost_page_body[], ost_page_script[], ost_hints_page_script[];
extern const char ost_cohort_body[], ost_cohort_script[];

#endif
