// The thin things in a CT: arteries with their walls, veins beside them, calcium, and a stent's struts.
#include "anatomy/phantom/scan.h"

#define WALL_MM 0.3
#define STRUT_MM 0.25 // in radius; real ones are thinner and denser
#define STENT_MM 16.0

static void add_track(ost_arena *arena, const ost_track *track, ost_tree *layer) {
    ost_vessel vessel = {.first = layer->point_count, .last = layer->point_count + track->count - 1};
    for (int i = 0; i < track->count; i++) {
        ost_point point = {.position = track->at[i].position,
                           .parent = i ? layer->point_count - 1 : -1,
                           .vessel = layer->vessel_count,
                           .area_mm2 = ost_circle_area(2 * track->at[i].radius)};
        OST_APPEND(arena, layer->points, layer->point_count, point);
    }
    if (track->count > 0) {
        OST_APPEND(arena, layer->vessels, layer->vessel_count, vessel);
    }
}

// The great cardiac vein runs up beside the LAD, crosses to the LCx and ends as the coronary sinus.
static void add_veins(ost_arena *arena, const ost_heart *heart, ost_random *random, ost_tree *layer) {
    static const struct {
        ost_landmark from, via[6];
        int count;
        double first_radius, last_radius;
    } veins[] = {
        {{4, 0.7}, {{24, 0.3}, {48, 0.02}, {70, -0.17}, {100, -0.13}, {140, -0.1}, {182, -0.1}}, 6, 0.8, 4},
        {{188, 0.85}, {{186, 0.4}, {184, -0.08}}, 2, 0.8, 2.2},
        {{100, 0.7}, {{104, 0.3}, {110, -0.1}}, 2, 0.6, 1.5},
    };
    for (int v = 0; v < OST_COUNT_OF(veins); v++) {
        ost_route route = {.start = ost_heart_place(heart, veins[v].from),
                           .count = veins[v].count,
                           .longest_mm = 260,
                           .tortuosity = 0.2};
        for (int n = 0; n < route.count; n++) {
            route.via[n] = veins[v].via[n];
            route.via[n].degrees += ost_random_uniform(random, -5, 5);
        }
        route.heading = v3_unit(v3_sub(ost_heart_place(heart, route.via[0]), route.start));
        ost_track track = ost_heart_walk(arena, heart, &route, random);
        for (int i = 0; i < track.count; i++) {
            track.at[i].radius =
                veins[v].first_radius + (veins[v].last_radius - veins[v].first_radius) * i / track.count;
        }
        add_track(arena, &track, layer);
    }
}

// A strand that touches the lumen from outside, from point `first` on, winding by `twist` radians a point.
static void add_strand(ost_arena *arena, const ost_tree *tree, int first, int count, double angle,
                       double twist, double radius, ost_tree *layer) {
    ost_track track = {0};
    ost_vec3 across = v3_perpendicular(tree->points[first].tangent);
    int last = ost_min_int(first + count, tree->vessels[tree->points[first].vessel].last);
    for (int p = first; p <= last; p++) {
        const ost_point *point = &tree->points[p];
        across = v3_unit(v3_step(across, point->tangent, -v3_dot(across, point->tangent)));
        double turn = angle + twist * (p - first);
        ost_vec3 outward = v3_step(v3_scale(across, cos(turn)), v3_cross(point->tangent, across), sin(turn));
        ost_station at = {.position =
                              v3_step(point->position, outward, ost_point_diameter(point) / 2 + 0.8 * radius),
                          .radius = radius};
        OST_APPEND(arena, track.at, track.count, at);
    }
    add_track(arena, &track, layer);
}

static int draw_proximal_point(const ost_tree *tree, ost_random *random) {
    int best = 0;
    for (int attempt = 0; attempt < 6; attempt++) {
        int p = (int)ost_random_uniform(random, 0, tree->point_count);
        best =
            attempt == 0 || tree->points[p].reference_diameter_mm > tree->points[best].reference_diameter_mm
                ? p
                : best;
    }
    return best;
}

// Every other deposit lies in a lesion, from a spot to an arc of about 150 degrees.
static void add_calcium(ost_arena *arena, const ost_tree *tree, int count, ost_random *random,
                        ost_tree *layer) {
    for (int d = 0; d < count; d++) {
        int first = draw_proximal_point(tree, random);
        if (d % 2 == 0 && d / 2 < tree->lesion_count) {
            const ost_lesion *lesion = &tree->lesions[d / 2];
            first = (int)ost_random_uniform(random, lesion->first, lesion->throat + 1);
        }
        int length = (int)(ost_random_uniform(random, 1, 7) / OST_PHANTOM_STEP_MM);
        double angle = ost_random_uniform(random, 0, 2 * M_PI),
               radius = ost_random_uniform(random, 0.4, 0.85);
        for (int strand = (int)ost_random_uniform(random, 1, 5); strand > 0; strand--) {
            add_strand(arena, tree, first, length, angle + 0.6 * strand, 0, radius, layer);
        }
    }
}

static void add_struts(ost_arena *arena, const ost_tree *tree, ost_random *random, ost_tree *layer) {
    const ost_vessel *vessel = &tree->vessels[tree->points[draw_proximal_point(tree, random)].vessel];
    for (const ost_vessel *other = tree->vessels; other < tree->vessels + tree->vessel_count; other++) {
        vessel = vessel->last - vessel->first < 3 * STENT_MM / OST_PHANTOM_STEP_MM ? other : vessel;
    }
    for (int strut = 0; strut < 12; strut++) {
        add_strand(arena, tree, vessel->first + (vessel->last - vessel->first) / 8,
                   (int)(STENT_MM / OST_PHANTOM_STEP_MM), strut * M_PI / 6, strut % 2 ? 0.15 : -0.15,
                   STRUT_MM, layer);
    }
}

void ost_layers_draw(ost_arena *arena, const ost_options *options, const ost_phantom *phantom,
                     ost_random *random, ost_tree layers[OST_LAYER_COUNT]) {
    const ost_tree *tree = &phantom->tree;
    add_veins(arena, &phantom->heart, random, &layers[OST_LAYER_VEINS]);
    add_calcium(arena, tree, options->calcium, random, &layers[OST_LAYER_CALCIUM]);
    if (options->struts) {
        add_struts(arena, tree, random, &layers[OST_LAYER_STRUTS]);
    }
    double gap = ost_random_uniform(random, 0.3, 1.2);
    static const ost_layer copies[] = {OST_LAYER_CLEARANCE, OST_LAYER_WALL, OST_LAYER_LUMEN};
    for (int c = 0; c < OST_COUNT_OF(copies); c++) {
        ost_tree *layer = &layers[copies[c]];
        *layer = *tree;
        layer->points = ost_arena_copy(arena, tree->points, tree->point_count * sizeof *tree->points);
        for (int p = 0; layer->points && copies[c] != OST_LAYER_LUMEN && p < tree->point_count; p++) {
            ost_point *point = &layer->points[p];
            double outer = ost_max(ost_point_diameter(point), point->reference_diameter_mm) + 2 * WALL_MM;
            point->area_mm2 = ost_circle_area(outer + (copies[c] == OST_LAYER_CLEARANCE ? 2 * gap : 0));
        }
    }
}
