// Training data as `ostium dataset` stores it. docs/datasets.md describes each file.
//
//     dataset.json            the cases, with each one's split
//     cases/NAME/case.json    its vessels, lesions and blood
//     cases/NAME/points.npy   a record for each centerline point, with its label
//     cases/NAME/patches.npy  int16 [point][z][y][x], if the case has an image
#ifndef OST_LEARN_DATASET_H
#define OST_LEARN_DATASET_H

#include "anatomy/throats.h"
#include "flow/physiology.h"
#include "io/file.h"
#include "io/json.h"
#include "learn/patches.h"

#define OST_DATASET_VERSION 1

typedef enum ost_split { OST_SPLIT_TRAIN, OST_SPLIT_VALIDATION, OST_SPLIT_TEST, OST_SPLIT_COUNT } ost_split;

extern const char *const ost_split_names[OST_SPLIT_COUNT];

typedef struct ost_dataset_case {
    const char *name;
    ost_split split;
    ost_tree tree;
    ost_throats throats;
    ost_physiology physiology; // at hyperaemia
    bool has_other_physiology; // the labels came from a solver whose inlet and outlets are not known
    double *pressure_mmhg;     // [point_count]: the labels; NaN where there is none
    double *flow_ml_s;         // [point_count]: that goes with them; NaN where it is not known
    int labelled_count;        // at least 1
    int *labelled;             // [labelled_count]: the points that have a label, rising
    const int16_t *patches;    // [point_count][OST_PATCH_VOXELS], mapped from the file; or NULL
    ost_vec3 patch_voxel_mm;   // the image's spacing along x, y and z; 0 without one
} ost_dataset_case;

typedef struct ost_dataset {
    int case_count;
    ost_dataset_case *cases; // [case_count]: those that were finished, by name
    bool has_patches;        // in every case
    bool has_ball_labels;    // means over the paper's 5 mm ball, not over the section
    const char *fingerprint; // it changes when any case or split does
} ost_dataset;

// Reads all but the patches, which are mapped. Close it even if this fails; `arena` owns the rest.
ost_status ost_dataset_open(ost_arena *arena, const char *folder, ost_dataset *dataset, ost_error *error);
void ost_dataset_close(ost_dataset *dataset);

// Reads dataset.json, or fails if it is something else or of a later version. The caller releases *index.
ost_status ost_dataset_index_read(const char *path, json_t **index, ost_error *error);

// Writes points.npy, and patches.npy if there is an `image`, and adds what case.json holds to `record`.
ost_status ost_dataset_case_write(const ost_dataset_case *data, const ost_image *image, const char *folder,
                                  json_t *record, ost_error *error);

#endif
