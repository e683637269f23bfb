// Ostium: pressure and FFR along coronary arteries. Research software, not a medical device.
//
// Positions are in mm in the LPS frame, pressures in mmHg and flows in mL/s. The library keeps no global
// state, so separate studies may be made and used on separate threads.
#ifndef OSTIUM_OSTIUM_H
#define OSTIUM_OSTIUM_H

#include "error.h"
#include "options.h"

// Such as "0.1.0".
OST_API const char *ost_version(void);

// One patient's results. The calls that make one take NULL for default options, and set *study to
// NULL if they fail.
typedef struct ost_study ost_study;

// Anatomy and flow from one CT or mask, or from one or more surface or centerline files.
OST_API ost_status ost_study_ffr(const char *const *paths, int path_count, const ost_options *options,
                                 ost_study **study, ost_error *error);

// The anatomy alone, with a clipped and capped surface for a mesher.
OST_API ost_status ost_study_tree(const char *const *paths, int path_count, const ost_options *options,
                                  ost_study **study, ost_error *error);

// The coronary lumen in one CT, as a probability mask that ost_study_write stores under `mask_name`, which
// ends in .nii.gz or .nii. NULL gives mask.nii.gz.
OST_API ost_status ost_study_segment(const char *const *paths, int path_count, const char *mask_name,
                                     const ost_options *options, ost_study **study, ost_error *error);

// A made-up patient: a mask, its exact anatomy, and the steady flow through that.
OST_API ost_status ost_study_phantom(const ost_options *options, ost_study **study, ost_error *error);

// Pulsatile flow through a network file, whose lengths, walls and outlets are all stated. It has no points.
OST_API ost_status ost_study_network(const char *const *paths, int path_count, const ost_options *options,
                                     ost_study **study, ost_error *error);

// Training data from folders or manifests of cases, stored in `folder` as each is finished. Cases that are
// there already are kept. ost_study_write to the same folder completes it.
OST_API ost_status ost_study_dataset(const char *const *paths, int path_count, const char *folder,
                                     const ost_options *options, ost_study **study, ost_error *error);

// Runs `ffr` or `angio` on folders or manifests of cases, each in a child process, and stores them in
// `folder`. Cases that are there already are kept. It fails only if every case does. ost_study_write to the
// same folder adds the tables and the index page.
OST_API ost_status ost_study_batch(const char *const *paths, int path_count, const char *folder,
                                   const ost_options *options, ost_study **study, ost_error *error);

// Trains a network on one dataset. It keeps a checkpoint in `folder`, and resumes from one that is there.
OST_API ost_status ost_study_train(const char *const *paths, int path_count, const char *folder,
                                   const ost_options *options, ost_study **study, ost_error *error);

// The statistics of a validation study, from tables with a row for each lesion.
OST_API ost_status ost_study_evaluate(const char *const *paths, int path_count, const ost_options *options,
                                      ost_study **study, ost_error *error);

// Fits a correction of simulated FFR to the measurements in such tables, and judges it.
OST_API ost_status ost_study_refine(const char *const *paths, int path_count, const ost_options *options,
                                    ost_study **study, ost_error *error);

// Anatomy and flow from two or more X-ray angiograms, or from a folder of them. If they cannot be matched,
// `folder` gets hints.html, on which to mark them; it may be NULL.
OST_API ost_status ost_study_angio(const char *const *paths, int path_count, const char *folder,
                                   const ost_options *options, ost_study **study, ost_error *error);

OST_API void ost_study_free(ost_study *study);

// Writes the result files, making the folder if need be. If this fails, earlier results there are intact.
OST_API ost_status ost_study_write(const ost_study *study, const char *folder, ost_error *error);

// The text of result.json. Like all that follows, it lives as long as the study.
OST_API const char *ost_study_json(const ost_study *study);

// The results as a table for people to read.
OST_API const char *ost_study_summary(const ost_study *study);

// The message of the warning at `index`, or NULL past the last.
OST_API const char *ost_study_warning(const ost_study *study, int index);

OST_API int ost_study_point_count(const ost_study *study);

// The point's place in the JSON's list of vessels, or -1 if there is no such point.
OST_API int ost_study_point_vessel(const ost_study *study, int point);

// The name of the numeric column at `index`, or NULL past the last.
OST_API const char *ost_study_column_name(const ost_study *study, int index);

// A numeric column of points.csv, such as "ffr" or "x_mm", or NULL. NaN stands for a value that cannot be
// known.
OST_API const double *ost_study_column(const ost_study *study, const char *name);

#endif
