// What surrounds the arteries in a CT, as ellipsoids and capsules.
#include "anatomy/phantom/scan.h"

enum { LUNG_VESSELS = 36, MUSCLE_HU = 50, CORTEX_HU = 750, MARROW_HU = 230 };

typedef struct painter {
    ost_chest *chest;
    ost_random *random;
} painter;

static double draw(painter *work, double low, double high) {
    return ost_random_uniform(work->random, low, high);
}

static void add(painter *work, ost_organ organ) {
    work->chest->organs[work->chest->count++] = organ;
}

static void add_capsule(painter *work, double value, ost_vec3 from, ost_vec3 to, double radius) {
    add(work, (ost_organ){OST_ORGAN_CAPSULE, value, from, {to}, radius, 0});
}

static void add_bone(painter *work, ost_vec3 from, ost_vec3 to, double radius) {
    add_capsule(work, CORTEX_HU, from, to, radius);
    add_capsule(work, MARROW_HU, from, to, radius - 1.3);
}

static void add_upright(painter *work, double value, ost_vec3 centre, ost_vec3 radii) {
    add(work, (ost_organ){OST_ORGAN_ELLIPSOID,
                          value,
                          centre,
                          {v3(radii.x, 0, 0), v3(0, radii.y, 0), v3(0, 0, radii.z)},
                          0,
                          0});
}

// In units of the heart's axes.
static ost_vec3 in_heart(const ost_heart *heart, double apex, double up, double left) {
    return v3_step(v3_step(v3_step(heart->centre, heart->apex, apex), heart->up, up), heart->left, left);
}

static void add_chamber(painter *work, double value, ost_vec3 place, ost_vec3 radii, double buried_mm) {
    const ost_heart *heart = work->chest->heart;
    double size = draw(work, 0.92, 1.08);
    add(work, (ost_organ){OST_ORGAN_ELLIPSOID,
                          value,
                          in_heart(heart, place.x, place.y, place.z),
                          {v3_scale(heart->apex, size * radii.x), v3_scale(heart->up, size * radii.y),
                           v3_scale(heart->left, size * radii.z)},
                          0,
                          buried_mm});
}

static void add_surroundings(painter *work, double contrast, double right, double fat) {
    const ost_vec3 centre = work->chest->heart->centre;
    for (int v = 0; v < LUNG_VESSELS; v++) {
        double side = v % 2 ? 1 : -1;
        ost_vec3 hilum = v3_add(centre, v3(45 * side - 10, 45, draw(work, 0, 40))), heading = v3(side, 0, 0);
        heading.y = draw(work, -2.2, 1);
        heading.z = draw(work, -1.5, 0.8);
        add_capsule(work, v % 4 < 2 ? contrast : right, hilum, v3_step(hilum, v3_unit(heading), 110),
                    draw(work, 0.6, 2.6));
    }
    double front = centre.y + work->chest->heart->apex.y - draw(work, 16, 24);
    add_upright(work, fat, v3(centre.x - 15, centre.y, centre.z + 30), v3(42, 110, 150)); // the mediastinum
    add_upright(work, 65, v3_add(centre, v3(-25, 0, -125)), v3(130, 120, 72));            // the liver
    add_upright(work, MUSCLE_HU, v3(centre.x, front - 100, centre.z), v3(400, 100, 900));
    add_upright(work, fat, v3(centre.x, front - 118, centre.z), v3(400, 100, 900));
    add_bone(work, v3(centre.x - 15, front - 8, centre.z - 40), v3(centre.x - 15, front - 6, centre.z + 150),
             7);
    for (int rib = -1; rib <= 2; rib++) {
        double z = centre.z + 32 * rib - 20;
        add_bone(work, v3(centre.x + 40, front - 6, z), v3(centre.x + 130, front + 6, z + 18), 4.5);
    }
    add_bone(work, v3_add(centre, v3(-20, 88, -150)), v3_add(centre, v3(-20, 92, 150)), 17);
    ost_vec3 low = v3_add(centre, v3(8, 66, -150)), high = v3_add(centre, v3(22, 76, 150));
    double descending = draw(work, 10.5, 13.5);
    add_capsule(work, OST_WALL_HU, low, high, descending + 1.5);
    add_capsule(work, contrast, low, high, descending);
}

static void add_left_heart(painter *work, double contrast) {
    const ost_heart *heart = work->chest->heart;
    ost_vec3 atrium = in_heart(heart, -0.3, 0, 0.25), ventricle = in_heart(heart, 0.3, 0, 0.22);
    add_chamber(work, contrast, v3(0.33, 0, 0.24), v3(0.56, 0.66, 0.5), draw(work, 10, 14));
    add_chamber(work, contrast, v3(-0.28, -0.05, 0.25), v3(0.27, 0.58, 0.56), 0);
    add_capsule(work, contrast, atrium, ost_heart_place(heart, (ost_landmark){58, -0.2}),
                draw(work, 5, 8)); // its appendage
    for (int v = 0; v < 4; v++) {
        add_capsule(work, contrast, atrium,
                    v3_add(atrium, v3(v % 2 ? 52 : -62, v % 2 ? 44 : 30, v < 2 ? 30 : 12)), draw(work, 5, 7));
    }
    for (int side = -1; side <= 1; side += 2) { // papillary muscles
        add_capsule(work, work->chest->myocardium, in_heart(heart, 0.3, 0.25 * side, 0.5),
                    in_heart(heart, 0.65, 0.35 * side, 0.42), 4.5);
    }
    ost_vec3 valve = v3_step(heart->aorta, heart->aorta_axis, -0.9 * heart->aorta_radius);
    add_capsule(work, work->chest->myocardium, valve, in_heart(heart, 0.1, 0.1, 0.05),
                0.85 * heart->aorta_radius);
    add_capsule(work, contrast, valve, ventricle, 0.65 * heart->aorta_radius);
}

static void add_right_heart(painter *work, double right) {
    const ost_heart *heart = work->chest->heart;
    add_chamber(work, right, v3(0.3, 0, -0.62), v3(0.52, 0.75, 0.27), draw(work, 5, 7));
    add_chamber(work, right, v3(-0.2, -0.2, -0.64), v3(0.26, 0.58, 0.36), 0);
    ost_vec3 atrium = in_heart(heart, -0.3, 0, -0.7), outflow = in_heart(heart, 0.22, 0.7, -0.25);
    ost_vec3 trunk = v3_add(heart->aorta, v3(heart->aorta_radius + 14, 2, 30));
    add_capsule(work, right * draw(work, 1, 1.5), atrium,
                v3_add(heart->aorta, v3(-heart->aorta_radius - 22, 18, 90)), 9);
    add_capsule(work, right, in_heart(heart, 0.3, 0.2, -0.55), outflow, 10);
    add_capsule(work, OST_WALL_HU, outflow, trunk, 13);
    add_capsule(work, right, outflow, trunk, 11.5);
    add_capsule(work, right, trunk, v3_add(trunk, v3(18, 45, 10)), 10);
    add_capsule(work, right, v3_add(trunk, v3(8, 26, 4)), v3_add(trunk, v3(-85, 34, 2)), 9.5);
}

// An artery may lie against a chamber, but not in it.
static void make_way(const ost_tree *tree, int first, ost_chest *chest) {
    for (ost_organ *organ = chest->organs + first; organ < chest->organs + chest->count; organ++) {
        for (int p = 0; organ->value > chest->myocardium && p < tree->point_count; p += 4) {
            organ->margin_mm -= ost_max(ost_organ_depth(chest, organ, tree->points[p].position) + 1, 0);
        }
    }
}

void ost_chest_draw(const ost_phantom *phantom, double contrast, ost_random *random, ost_chest *chest) {
    const ost_heart *heart = &phantom->heart;
    painter work = {chest, random};
    double iodine = contrast - OST_BLOOD_HU, fat = draw(&work, -110, -70);
    double right = OST_BLOOD_HU + iodine * draw(&work, 0.15, 1); // a saline chaser washes it out
    *chest = (ost_chest){.heart = heart, .myocardium = OST_BLOOD_HU + iodine * draw(&work, 0.1, 0.2)};
    add_surroundings(&work, contrast, right, fat);
    double fat_mm = draw(&work, 4, 10);
    add(&work, (ost_organ){OST_ORGAN_HEART, MUSCLE_HU, .margin_mm = fat_mm + 0.8}); // the pericardium
    add(&work, (ost_organ){OST_ORGAN_HEART, fat, .margin_mm = fat_mm});
    add(&work, (ost_organ){OST_ORGAN_AORTA, fat, .margin_mm = 8});
    add(&work, (ost_organ){OST_ORGAN_HEART, chest->myocardium, .margin_mm = -draw(&work, 0.8, 3.5)});
    int first_chamber = chest->count;
    add_right_heart(&work, right);
    add_left_heart(&work, contrast);
    make_way(&phantom->tree, first_chamber, chest);
    add(&work, (ost_organ){OST_ORGAN_AORTA, OST_WALL_HU, .margin_mm = 1.5});
    ost_vec3 valve = v3_step(heart->aorta, heart->aorta_axis, -heart->aorta_radius);
    if (draw(&work, 0, 1) < 0.6) { // leaflets that are open, or too thin to see
        add_capsule(&work, contrast, valve, heart->aorta, 0.6 * heart->aorta_radius);
    }
    add(&work, (ost_organ){OST_ORGAN_AORTA, contrast, .margin_mm = 0});
}

static double shape_depth(const ost_heart *heart, const ost_organ *organ, ost_vec3 position) {
    ost_vec3 normal;
    switch (organ->shape) {
    case OST_ORGAN_CAPSULE:
        return -v3_distance(position, v3_lerp(organ->centre, organ->axes[0],
                                              v3_along_segment(position, organ->centre, organ->axes[0])));
    case OST_ORGAN_ELLIPSOID:
        return -ost_ellipsoid_height(v3_sub(position, organ->centre), organ->axes, &normal);
    case OST_ORGAN_HEART:
        return -ost_heart_height(heart, position, &normal);
    case OST_ORGAN_AORTA:
        break;
    }
    // Above the root that masks show, it bends upright.
    ost_vec3 bend = v3_step(heart->aorta, heart->aorta_axis, OST_AORTA_MM);
    ost_organ ascending = {OST_ORGAN_CAPSULE, 0, bend, {v3_add(bend, v3(5, 0, 200))}, 0, 0};
    return ost_max(ost_heart_aorta_depth(heart, position),
                   OST_ASCENDING_SHARE * heart->aorta_radius + shape_depth(heart, &ascending, position));
}

double ost_organ_depth(const ost_chest *chest, const ost_organ *organ, ost_vec3 position) {
    ost_vec3 normal;
    double depth = shape_depth(chest->heart, organ, position);
    if (organ->buried_mm > 0) {
        depth = ost_min(depth, -ost_heart_height(chest->heart, position, &normal) - organ->buried_mm);
    }
    return depth + organ->margin_mm;
}
