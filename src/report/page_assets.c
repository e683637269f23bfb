#include "report/page_assets.h"

#include "base/embed.h"

OST_EMBED(ost_page_style, OST_WEB_BUILT "/style.css");
OST_EMBED(ost_page_body, OST_WEB_SOURCE "/body.html");
OST_EMBED(ost_page_script, OST_WEB_BUILT "/main.js");
OST_EMBED(ost_cohort_body, OST_WEB_SOURCE "/cohort.html");
OST_EMBED(ost_cohort_script, OST_WEB_BUILT "/cohort.js");
OST_EMBED(ost_hints_page_script, OST_WEB_BUILT "/hints_page.js");
