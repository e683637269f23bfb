// Inputs that are a scan, or come with one.
#ifndef OST_STUDY_SCAN_H
#define OST_STUDY_SCAN_H

#include "study/study.h"

// Makes study->untreated from a scan, or from a mask, surfaces or centerlines, fitted to --ct if that is
// given. A scan is left in study->findings.image.
ost_status ost_study_read_anatomy(ost_study *study, const ost_positions *ostia);

#endif
