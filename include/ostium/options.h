// Every setting of a run. docs/options.md gives each one's range and the source of its default.
#ifndef OSTIUM_OPTIONS_H
#define OSTIUM_OPTIONS_H

#include "error.h"

#include <stdbool.h>
#include <stddef.h>

enum { OST_MAX_OSTIA = 8, OST_MAX_STENTS = 16, OST_MAX_TEXT = 4096, OST_MAX_NAME = 256 };

typedef enum ost_units { OST_UNITS_AUTO, OST_UNITS_MM, OST_UNITS_CM, OST_UNITS_M, OST_UNITS_UM } ost_units;
typedef enum ost_frame { OST_FRAME_AUTO, OST_FRAME_LPS, OST_FRAME_RAS } ost_frame;
typedef enum ost_side { OST_SIDE_UNKNOWN, OST_SIDE_LEFT, OST_SIDE_RIGHT } ost_side;
typedef enum ost_dominance {
    OST_DOMINANCE_UNKNOWN,
    OST_DOMINANCE_RIGHT,
    OST_DOMINANCE_LEFT,
    OST_DOMINANCE_BALANCED,
} ost_dominance;
typedef enum ost_model { OST_MODEL_STEADY, OST_MODEL_3D, OST_MODEL_PULSATILE, OST_MODEL_LEARNED } ost_model;
typedef enum ost_method { OST_METHOD_OSTIUM, OST_METHOD_PUBLISHED } ost_method;
typedef enum ost_inlet { OST_INLET_AUTO, OST_INLET_PRESSURE, OST_INLET_FLOW } ost_inlet;
typedef enum ost_profile { OST_PROFILE_AUTO, OST_PROFILE_PARABOLIC, OST_PROFILE_PLUG } ost_profile;
typedef enum ost_wall_law { OST_WALL_AUTO, OST_WALL_RIGID, OST_WALL_ELASTIC } ost_wall_law;
typedef enum ost_accuracy { OST_ACCURACY_STANDARD, OST_ACCURACY_QUICK, OST_ACCURACY_FINE } ost_accuracy;
typedef enum ost_device { OST_DEVICE_CPU, OST_DEVICE_CUDA } ost_device;
typedef enum ost_outlet_law {
    OST_OUTLET_AUTO,
    OST_OUTLET_TWO_ELEMENT,
    OST_OUTLET_THREE_ELEMENT,
    OST_OUTLET_CORONARY,
} ost_outlet_law;
typedef enum ost_scheme { OST_SCHEME_IMPLICIT, OST_SCHEME_MACCORMACK } ost_scheme;
typedef enum ost_images { OST_IMAGES_NONE, OST_IMAGES_CT, OST_IMAGES_ANGIOGRAMS } ost_images;

typedef enum ost_network_choice {
    OST_NETWORK_AUTO,
    OST_NETWORK_PHYSICS,
    OST_NETWORK_CNN_MLP,
    OST_NETWORK_CNN_BILSTM,
    OST_NETWORK_CNN_ICD,
    OST_NETWORK_RESNET50_MLP,
    OST_NETWORK_RESNET50_BILSTM,
    OST_NETWORK_RESNET50_ICD,
} ost_network_choice;
typedef enum ost_rate_schedule { OST_RATE_AUTO, OST_RATE_CONSTANT, OST_RATE_COSINE } ost_rate_schedule;

typedef enum ost_protocol { OST_PROTOCOL_AUTO, OST_PROTOCOL_NESTED, OST_PROTOCOL_PAPER } ost_protocol;
typedef enum ost_ranges { OST_RANGES_AUTO, OST_RANGES_SMALL, OST_RANGES_PAPER } ost_ranges;
typedef enum ost_compare_as { OST_COMPARE_FFR, OST_COMPARE_SCORE } ost_compare_as;
typedef enum ost_censored { OST_CENSORED_REFUSE, OST_CENSORED_LIMIT } ost_censored;
typedef enum ost_reference { OST_REFERENCE_MEASURED, OST_REFERENCE_SIMULATED } ost_reference;

typedef enum ost_labels { OST_LABELS_SECTION, OST_LABELS_BALL } ost_labels;
typedef enum ost_pressure_unit {
    OST_PRESSURE_AUTO,
    OST_PRESSURE_MMHG,
    OST_PRESSURE_PA,
    OST_PRESSURE_DYN_CM2,
    OST_PRESSURE_KINEMATIC,
} ost_pressure_unit;

typedef struct ost_positions {
    int count;
    double mm[OST_MAX_OSTIA][3]; // LPS
} ost_positions;

typedef struct ost_stent {
    char vessel[32];       // the one that it ends in
    double from_mm, to_mm; // from the ostium
    double diameter_mm;    // 0: the healthy reference
} ost_stent;

typedef struct ost_stents {
    int count;
    ost_stent at[OST_MAX_STENTS];
} ost_stents;

// A mask or a CT in memory.
typedef struct ost_array {
    const void *values;  // [size[2]][size[1]][size[0]], in the machine's byte order
    const char *type;    // "uint8", "int16", "float32" and so on
    int size[3];         // the fastest axis first
    double affine[3][4]; // from an index and 1 to the voxel's centre, in mm
    ost_frame frame;     // of those positions: LPS, or RAS as in NIfTI
} ost_array;

// Called now and then from the calling thread. `fraction` is in [0, 1]. Return false to cancel.
typedef bool (*ost_progress)(void *user, const char *stage, double fraction);

// Fill it with ost_options_init, then change fields directly or through ost_options_set.
// An "auto" or "unknown" choice, or a number left at 0 where noted, is resolved during the run.
typedef struct ost_options {
    size_t size; // sizeof(ost_options) as the caller compiled it, so that the struct can grow

    int threads; // 0: every core
    ost_progress progress;
    void *progress_user;

    // Input and anatomy
    char label[OST_MAX_TEXT]; // values or segment names, separated by commas
    ost_units units;
    ost_frame frame;
    ost_positions ostia;
    ost_side side;
    ost_dominance dominance;

    // Patient
    double aortic_pressure_mmhg;
    double venous_pressure_mmhg;
    double cardiac_output_l_min;
    double haematocrit;
    double viscosity_mpa_s; // 0: from the haematocrit
    double density_kg_m3;

    // Flow
    ost_model model;
    ost_method method;
    ost_inlet inlet;
    ost_profile inlet_profile;
    ost_wall_law wall;
    char ends[OST_MAX_TEXT]; // path of a CSV with prescribed flows

    // The 3D model
    ost_accuracy accuracy;
    ost_device device;

    // Flow in time, in 3D or by the pulsatile model
    int cycles;      // 0: steady flow in 3D; otherwise until the cycle repeats
    int cycle_steps; // 0: by the command
    double heart_rate_per_min;
    double proximal_share;
    double outlet_compliance_ml_mmhg;
    double pulse_pressure_mmhg;
    ost_outlet_law outlet;
    ost_scheme scheme;
    char waveform[OST_MAX_TEXT]; // path of a CSV with one cycle

    // What-ifs
    ost_stents stents;
    int samples; // for each lesion's interval; 0 for none

    // Phantoms
    int seed;
    int lesions; // -1: drawn from the seed
    double pixel_mm, slice_mm, wall_shift_mm;
    int aorta; // 0 or 1

    char series[OST_MAX_NAME]; // in a DICOM folder, such as "5" or "5:75%"; empty for the only one

    // CT
    char ct[OST_MAX_TEXT];      // path of the image that a mask was drawn on
    char compare[OST_MAX_TEXT]; // path of a mask to score a segmentation against

    // A phantom's images. A setting of the CT that is "auto" is drawn from the seed.
    ost_images images;
    char around[OST_MAX_TEXT]; // path of an anatomy to follow
    double contrast_hu, noise_hu, blur_mm, vein_share, step_mm;
    int calcium; // deposits
    int struts;  // 0 or 1

    // Training. The network's own default holds where one is 0, or -1 for the weight decay and the patience.
    ost_network_choice network;
    ost_rate_schedule rate_schedule;
    int steps, epochs, batch, patience, validate_every, score_every;
    double learning_rate, weight_decay, huber_delta;
    double checkpoint_interval_s;

    // A case in a cohort
    char case_name[OST_MAX_NAME]; // "": named after the input
    char wires[OST_MAX_TEXT];     // such as "LAD:65,RCA-1:+30"
    char refine[OST_MAX_TEXT];    // path of a model

    // A cohort's tables. `compare` names a column too.
    char predicted[OST_MAX_NAME], measured[OST_MAX_NAME], patient[OST_MAX_NAME]; // columns
    char measurements[OST_MAX_TEXT], clinical[OST_MAX_TEXT];                     // paths of tables to join
    double threshold;
    ost_compare_as compare_as;
    ost_censored censored;
    ost_reference reference;

    // Refinement
    char features[OST_MAX_TEXT], exclude[OST_MAX_TEXT], categorical[OST_MAX_TEXT]; // columns, with commas
    ost_protocol protocol;
    ost_ranges ranges;
    int feature_count; // 0: by the protocol
    int trials, folds, repeats;
    double test_share;

    // Datasets, and the learned model
    ost_labels labels;
    ost_pressure_unit pressure_unit;
    char pressure_array[OST_MAX_NAME];
    char split[OST_MAX_NAME];   // shares of training, validation and test: "40/5/10"
    char weights[OST_MAX_TEXT]; // path of a model file; empty for the shipped one

    // Angiograms
    char geometry[OST_MAX_TEXT]; // path of a CSV with each view's angles, distances and pixel spacing
    char hints[OST_MAX_TEXT];    // path of a hints file
    double pixel_spacing_mm;     // of views that state none; 0 if not given
    double catheter_french;      // likewise, to calibrate those views
    int views;                   // of a phantom

    const ost_array
        *array; // the input of a call that is given no path; it is only read, and only during that call
    // Review, and batches
    char corrections[OST_MAX_TEXT]; // path of a corrections file; for a batch, of a folder to take them from
    char key[OST_MAX_TEXT];         // path of a CSV in which a batch says which input each case is
} ost_options;

// Sets every option to its default.
#define ost_options_init(options) ost_options_init_sized(options, sizeof(ost_options))
OST_API void ost_options_init_sized(ost_options *options, size_t size);

// For bindings, which need not know the struct's layout.
OST_API size_t ost_options_size(void);
OST_API void ost_options_set_array(ost_options *options, const ost_array *array);

// Sets one option as the command line would: ost_options_set(&options, "haematocrit", "0.45", &error).
// A repeatable option grows with each call, and a NULL value empties it.
OST_API ost_status ost_options_set(ost_options *options, const char *name, const char *value,
                                   ost_error *error);

// Sets the options in a JSON file. An earlier run's result.json serves too.
OST_API ost_status ost_options_read(ost_options *options, const char *path, ost_error *error);

typedef enum ost_command {
    OST_COMMAND_FFR = 1,
    OST_COMMAND_TREE = 2,
    OST_COMMAND_PHANTOM = 4,
    OST_COMMAND_NETWORK = 8,
    OST_COMMAND_DATASET = 16,
    OST_COMMAND_TRAIN = 32,
    OST_COMMAND_REFINE = 64,
    OST_COMMAND_EVALUATE = 128,
    OST_COMMAND_SEGMENT = 256,
    OST_COMMAND_ANGIO = 512,
    OST_COMMAND_BATCH = 1024,
} ost_command;

// One option, for help texts and bindings.
typedef struct ost_option_info {
    const char *name;         // "aortic-pressure"
    const char *key;          // in JSON, with its unit: "aortic_pressure_mmhg"
    const char *value;        // "MMHG", or the choices as "a|b|c"
    const char *default_text; // "" where there is none
    const char *help;
    unsigned commands; // those that use it, as a sum of ost_command
} ost_option_info;

// The option at `index`, or NULL past the last.
OST_API const ost_option_info *ost_option_at(int index);

#endif
