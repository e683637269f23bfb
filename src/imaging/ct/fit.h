// Measuring one section, by fitting a blurred model of it to the image.
#ifndef OST_IMAGING_CT_FIT_H
#define OST_IMAGING_CT_FIT_H

#include "imaging/ct/disc.h"
#include "imaging/ct/patch.h"

#define OST_CT_FREE_LEVEL 0.3 // the spread of the blood's level where it is free, as a share of it

typedef enum ost_ct_fit_purpose {
    OST_CT_FIT_SURVEY,  // the blood's level is free, to tell an artery from a vein
    OST_CT_FIT_BLUR,    // so is the blur, in a section wide enough to show both
    OST_CT_FIT_MEASURE, // both are known
    OST_CT_FIT_POLISH,  // and so, nearly, is what its neighbours say of its centre and its plaque
} ost_ct_fit_purpose;

// Starts from the station as it stands.
ost_ct_reading ost_ct_section_fit(const ost_ct_scan *scan, const ost_ct_discs *discs,
                                  const ost_ct_patch *patch, const ost_ct_station *station,
                                  ost_ct_fit_purpose purpose);

#endif
