#include "study/option_table.h"

#include "base/arena.h"

enum {
    FLOW = OST_COMMAND_FFR | OST_COMMAND_ANGIO,
    INPUT = OST_COMMAND_FFR | OST_COMMAND_TREE,
    ANATOMY = FLOW | INPUT,
    PHANTOM = OST_COMMAND_PHANTOM,
    PATIENT = ANATOMY | PHANTOM,
    TIME = FLOW | OST_COMMAND_NETWORK,
    TRAIN = OST_COMMAND_TRAIN,
    ALL = ~0,
};

#define FIELD(field) offsetof(ost_options, field), sizeof((ost_options *)0)->field
#define OPTION(kind, scope, field, name, value, default_text, low, high, help)                               \
    { {name, #field, value, default_text, help, scope}, kind, FIELD(field), low, high }
#define NUMBER(...) OPTION(OST_OPTION_NUMBER, __VA_ARGS__)
#define INTEGER(...) OPTION(OST_OPTION_INTEGER, __VA_ARGS__)
#define CHOICE(scope, field, name, choices, default_text, help)                                              \
    OPTION(OST_OPTION_CHOICE, scope, field, name, choices, default_text, 0, 0, help)
#define TEXT(scope, field, name, value, help)                                                                \
    OPTION(OST_OPTION_TEXT, scope, field, name, value, "", 0, 0, help)

const ost_option ost_option_table[] = {
    TEXT(INPUT, label, "label", "LABEL[,LABEL...]", "The values or segment names that are lumen"),
    INTEGER(INPUT | OST_COMMAND_SEGMENT, series, "series", "N", "auto", 1, 1e6,
            "Which of a DICOM folder's series or phases"),
    CHOICE(INPUT, units, "units", "auto|mm|cm|m|um", "auto", "The input's unit of length"),
    CHOICE(INPUT, frame, "frame", "auto|lps|ras", "auto", "With ras, the input's x and y are reversed"),
    {{"ostium", "ostia_mm", "X,Y,Z|FILE", "", "An ostium in LPS mm, or a Slicer markups file; repeatable",
      ANATOMY | OST_COMMAND_SEGMENT},
     OST_OPTION_POSITIONS,
     FIELD(ostia),
     -1e5,
     1e5},
    TEXT(INPUT, ct, "ct", "IMAGE", "The scan that a mask was drawn on; the wall is fitted to it"),
    TEXT(OST_COMMAND_SEGMENT, compare, "compare", "MASK", "Scores the result against your own mask"),
    CHOICE(ANATOMY, side, "side", "auto|left|right", "auto",
           "The side of the only tree, or of the first --ostium"),
    CHOICE(PATIENT, dominance, "dominance", "auto|right|left|balanced", "auto",
           "Which tree feeds the inferior wall"),

    NUMBER(PATIENT, aortic_pressure_mmhg, "aortic-pressure", "MMHG", "90", 30, 200, "Mean aortic pressure"),
    NUMBER(PATIENT, venous_pressure_mmhg, "venous-pressure", "MMHG", "5", 0, 25,
           "Pressure past the microcirculation"),
    NUMBER(PATIENT, cardiac_output_l_min, "cardiac-output", "L_MIN", "5", 1, 15, "Cardiac output at rest"),
    NUMBER(PATIENT, haematocrit, "haematocrit", "FRACTION", "0.42", 0.1, 0.75, "Sets the viscosity"),
    NUMBER(PATIENT, viscosity_mpa_s, "viscosity", "MPA_S", "auto", 0.3, 1000, "Overrides the haematocrit"),
    NUMBER(PATIENT, density_kg_m3, "density", "KG_M3", "1060", 500, 2000, "Density of the blood"),

    CHOICE(FLOW, model, "model", "steady|3d|pulsatile", "steady", "The flow model"),
    CHOICE(FLOW | TRAIN, method, "method", "ostium|published", "ostium",
           "Ostium's laws and settings, or the paper's as published"),
    CHOICE(FLOW, inlet, "inlet", "auto|pressure|flow", "auto", "What is held fixed at the ostium"),
    CHOICE(FLOW, inlet_profile, "inlet-profile", "auto|parabolic|plug", "auto", "Velocity across the inlet"),
    CHOICE(FLOW, wall, "wall", "auto|rigid|elastic", "auto", "Whether the lumen yields to pressure"),
    TEXT(ANATOMY, ends, "ends", "FILE",
         "A CSV of inlet and outlet flows, in place of the physiological ones"),

    CHOICE(FLOW, accuracy, "accuracy", "standard|quick|fine", "standard",
           "Of the 3D grid; fine also estimates its error"),
    CHOICE(FLOW | TRAIN, device, "device", "cpu|cuda", "cpu", "Where a 3D solve or a CT network runs"),
    INTEGER(TIME, cycles, "cycles", "N", "0", 0, 100,
            "Heartbeats to run; 0: until they repeat, or steady flow in 3D"),
    INTEGER(TIME, cycle_steps, "cycle-steps", "N", "auto", 20, 50000,
            "Time steps in each; 100, or 400 in a network"),
    CHOICE(TIME, scheme, "scheme", "implicit|maccormack", "implicit",
           "The 1D time steps; the paper's are MacCormack's"),
    NUMBER(ANATOMY, heart_rate_per_min, "heart-rate", "PER_MIN", "75", 30, 220, "For flow in time"),
    NUMBER(ANATOMY, pulse_pressure_mmhg, "pulse-pressure", "MMHG", "40", 0, 150,
           "Systolic less diastolic, for flow in time"),
    TEXT(FLOW, waveform, "waveform", "FILE", "A CSV with one cycle of aortic pressure or ostial flow"),
    CHOICE(FLOW, outlet, "outlet", "auto|two-element|three-element|coronary", "auto",
           "The outlets of flow in time"),
    NUMBER(FLOW, proximal_share, "proximal-share", "FRACTION", "0.3", 0, 0.99,
           "Of an outlet's resistance, before its compliance"),
    NUMBER(FLOW, outlet_compliance_ml_mmhg, "outlet-compliance", "ML_MMHG", "0.012", 0, 10,
           "Of each outlet's Windkessel"),

    OPTION(OST_OPTION_STENTS, ANATOMY, stents, "stent", "VESSEL:FROM-TO[:DIAMETER]", "", 0, 1e5,
           "Opens the lumen there, in mm from the ostium; repeatable"),
    INTEGER(FLOW, samples, "samples", "N", "200", 0, 100000, "Draws for each lesion's interval; 0 for none"),

    INTEGER(PHANTOM | TRAIN, seed, "seed", "N", "1", 0, 2e9, "Which patient, or which random draws"),
    INTEGER(PHANTOM, lesions, "lesions", "N", "auto", 0, 8, "How many lesions; 1 to 3 unless given"),
    NUMBER(PHANTOM, pixel_mm, "pixel", "MM", "0.37", 0.1, 1, "The mask's spacing within a slice"),
    NUMBER(PHANTOM, slice_mm, "slice", "MM", "0.5", 0.1, 2, "The mask's spacing between slices"),
    NUMBER(PHANTOM, wall_shift_mm, "wall-shift", "MM", "0", -0.5, 0.5,
           "How far outside the true wall the mask is drawn"),
    CHOICE(PHANTOM, aorta, "aorta", "no|yes", "no", "Whether the aortic root is drawn"),
    TEXT(PHANTOM, around, "around", "FILE", "A mask whose arteries to follow, in place of made-up ones"),
    CHOICE(PHANTOM, images, "images", "none|ct|angiograms", "none", "Simulated images to add"),
    NUMBER(PHANTOM, contrast_hu, "contrast", "HU", "auto", 45, 1200,
           "Of the aorta in the CT; 45 is no contrast"),
    NUMBER(PHANTOM, noise_hu, "noise", "HU", "auto", 0, 200, "The CT's standard deviation"),
    NUMBER(PHANTOM, blur_mm, "blur", "MM", "auto", 0.4, 2.5,
           "The CT's point spread in a slice, at half maximum"),
    NUMBER(PHANTOM, vein_share, "veins", "FRACTION", "auto", 0, 1,
           "The veins' share of the aorta's contrast"),
    INTEGER(PHANTOM, calcium, "calcium", "N", "auto", 0, 100, "How many deposits the CT shows"),
    NUMBER(PHANTOM, step_mm, "step", "MM", "auto", 0, 4, "How far one slab of the CT is out of place"),
    CHOICE(PHANTOM, struts, "struts", "no|yes", "no", "Whether the CT shows a stent"),

    CHOICE(TRAIN, network, "network",
           "auto|physics|cnn-mlp|cnn-bilstm|cnn-icd|resnet50-mlp|resnet50-bilstm|resnet50-icd", "auto",
           "physics, or resnet50-icd with --method published"),
    INTEGER(TRAIN, epochs, "epochs", "N", "auto", 1, 1e6, "The most passes over the training cases"),
    INTEGER(TRAIN, steps, "steps", "N", "auto", 1, 2147483647,
            "The most optimiser steps, in place of --epochs"),
    INTEGER(TRAIN, batch, "batch", "N", "auto", 1, 2000, "Patches in a step; for physics, cases"),
    NUMBER(TRAIN, learning_rate, "learning-rate", "RATE", "auto", 1e-9, 1, "Of AdamW"),
    CHOICE(TRAIN, rate_schedule, "rate-schedule", "auto|constant|cosine", "auto",
           "Whether the rate falls to 0 by the last step"),
    NUMBER(TRAIN, weight_decay, "weight-decay", "RATE", "auto", 0, 1, "Of AdamW"),
    NUMBER(TRAIN, huber_delta, "huber-delta", "ERROR", "auto", 1e-6, 1e6,
           "Where the loss turns from square to straight"),
    INTEGER(TRAIN, validate_every, "validate-every", "STEPS", "auto", 1, 2e9, "Once an epoch unless given"),
    INTEGER(TRAIN, patience, "patience", "N", "auto", 0, 1e6,
            "Stop after so many validations without gain; 0: never"),
    INTEGER(TRAIN, score_every, "score-every", "POINTS", "1", 1, 100,
            "Validate and test at every so many points"),
    NUMBER(TRAIN, checkpoint_interval_s, "checkpoint-interval", "SECONDS", "120", 0, 1e6,
           "The most work that a kill can lose"),

    INTEGER(ALL, threads, "threads", "N", "auto", 1, 1024, "How many threads to use"),
};

const int ost_option_count = OST_COUNT_OF(ost_option_table);
