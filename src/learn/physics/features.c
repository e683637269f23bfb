// Neighbours are found by distance, not by count, so that the spacing of the points does not matter.
#include "learn/physics/features.h"

#include "flow/steady/edge.h"
#include "flow/units.h"
static const double reaches_mm[OST_REACHES] = {1, 2.5, 6, 14};
static const double next_mm = 0.5, end_mm = 3;
static const double jet_memory_mm = 25; // a throat is forgotten by 1/e over this length

enum { SHAPE_FEATURES_END = 24 }; // those after it, and the Reynolds number, depend on the flow

double ost_edge_span(const ost_tree *tree, int point) {
    const ost_point *at = &tree->points[point];
    return at->parent < 0
               ? 0.5
               : v3_distance(at->position, tree->points[at->parent].position) / ost_point_diameter(at);
}

// `next` leads from each point to the following one in either direction, or to -1.
static int walk(const ost_tree *tree, const int *next, int from, double mm) {
    int at = from;
    while (next[at] >= 0 && fabs(tree->points[at].distance_mm - tree->points[from].distance_mm) < mm - 0.2) {
        at = next[at];
    }
    return at;
}

// Keeps small values, and shrinks large ones to their logarithm.
static float squash(double value, double scale) {
    return asinhf((float)(value / scale));
}

static double slope(const ost_point *from, const ost_point *to) {
    return (ost_point_diameter(to) - ost_point_diameter(from)) /
           ost_max(to->distance_mm - from->distance_mm, 0.1);
}

// The change of heading between the chords before and after a point, for each diameter of their length.
static ost_vec3 bend_at(const ost_tree_view *view, int reach, int point) {
    const ost_point *points = view->tree->points, *at = &points[point];
    ost_vec3 in = v3_sub(at->position, points[view->neighbours[reach][OST_UPSTREAM][point]].position);
    ost_vec3 out = v3_sub(points[view->neighbours[reach][OST_DOWNSTREAM][point]].position, at->position);
    double share = ost_min(ost_min(v3_length(in), v3_length(out)) / reaches_mm[reach], 1);
    return v3_scale(v3_sub(v3_unit(out), v3_unit(in)), share * ost_point_diameter(at) / reaches_mm[reach]);
}

static void describe_shape(ost_tree_view *view, int point, int *const next[2]) {
    const ost_tree *tree = view->tree;
    const ost_point *points = tree->points, *at = &points[point];
    const double diameter = ost_point_diameter(at);
    float *feature = view->features[point];
    feature[OST_FEATURE_DIAMETER] = logf((float)diameter);
    feature[OST_FEATURE_CALIBRE] = logf((float)(diameter / at->reference_diameter_mm));
    if (!at->in_junction && !at->in_parent) {
        feature[OST_FEATURE_OUTLINE] = logf((float)ost_max(at->perimeter_mm / (M_PI * diameter), 1));
    }
    feature += OST_RANGED_FEATURES;
    *feature++ = squash(slope(&points[walk(tree, next[OST_UPSTREAM], point, next_mm)], at), 0.1);
    *feature++ = squash(slope(at, &points[walk(tree, next[OST_DOWNSTREAM], point, next_mm)]), 0.1);
    for (int reach = 1; reach < 3; reach++) {
        for (int way = 0; way < 2; way++) {
            *feature++ = squash(points[view->neighbours[reach][way][point]].area_mm2 / at->area_mm2 - 1, 0.4);
        }
    }
    ost_vec3 bends[OST_REACHES];
    for (int reach = 0; reach < OST_REACHES; reach++) {
        bends[reach] = bend_at(view, reach, point);
        *feature++ = squash(v3_length(bends[reach]), 0.1);
    }
    // Whether a kink, such as an eccentric throat, goes with the vessel's bend or against it.
    *feature++ = squash(v3_dot(bends[1], bends[3]), 0.01);
    *feature++ = at->in_junction;
    *feature++ = at->in_parent;
    *feature++ =
        view->physiology->inlet_profile == OST_PROFILE_PLUG ? expf((float)(-at->distance_mm / end_mm)) : 0;
    *feature++ = expf(
        (float)((at->distance_mm - points[view->neighbours[3][OST_DOWNSTREAM][point]].distance_mm) / end_mm));
    *feature++ = (float)(view->throats->voxel_mm / diameter);
    const ost_passage *passage = &view->throats->passages[point];
    *feature++ = squash(passage->mean, 0.05);
    *feature++ = squash(passage->least - passage->mean, 0.05);
    *feature++ = squash(passage->outline, 0.03);
    *feature = squash(passage->wobble, 0.03);
}

// A ridge narrows the stream by less than it narrows the wall.
static const ost_tree *with_passages(ost_arena *arena, const ost_tree *given, const ost_passage *passages) {
    ost_tree *tree = ost_arena_copy(arena, given, sizeof *given);
    ost_point *points = ost_arena_copy(arena, given->points, given->point_count * sizeof(ost_point));
    if (arena->failed) {
        return NULL;
    }
    tree->points = points;
    for (int p = 0; p < tree->point_count; p++) {
        double scale = exp((passages[p].mean + passages[p].least) / 2);
        points[p].area_mm2 *= scale;
        points[p].perimeter_mm *= sqrt(scale);
    }
    return tree;
}

ost_status ost_tree_view_make(ost_arena *arena, const ost_tree *tree, const ost_physiology *physiology,
                              const ost_throats *throats, ost_tree_view *view, ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = tree->point_count;
    int *const next[] = {OST_NEW(scratch, int, count), OST_NEW(scratch, int, count)};
    *view = (ost_tree_view){with_passages(arena, tree, throats->passages),
                            physiology,
                            throats,
                            .throat = OST_NEW(arena, int, count),
                            .laws = OST_NEW(arena, ost_edge_sample, count),
                            .features = ost_arena_new(arena, (size_t)count, sizeof *view->features)};
    for (int n = 0; n < 2 * OST_REACHES; n++) {
        view->neighbours[n / 2][n % 2] = OST_NEW(arena, int, count);
    }
    OST_CHECK_MEMORY(scratch, error);
    OST_CHECK_MEMORY(arena, error);
    for (int p = 0; p < count; p++) { // downstream is along the vessel, or where that ends, its first branch
        int parent = next[OST_UPSTREAM][p] = tree->points[p].parent;
        next[OST_DOWNSTREAM][p] = -1;
        if (parent >= 0 && next[OST_DOWNSTREAM][parent] < 0) {
            next[OST_DOWNSTREAM][parent] = p;
        }
    }
    for (int p = 0; p < count; p++) {
        for (int n = 0; n < 2 * OST_REACHES; n++) {
            view->neighbours[n / 2][n % 2][p] = walk(tree, next[n % 2], p, reaches_mm[n / 2]);
        }
    }
    for (int p = 0; p < count; p++) {
        describe_shape(view, p, next);
    }
    return OST_OK;
}

static double speed_at(const ost_tree_view *view, int point) {
    return view->laws[point].flow / (view->tree->points[point].area_mm2 * OST_MM * OST_MM);
}

// The fastest section upstream, where a far one counts less. Returns how much faster it counts than the
// point.
static double follow_jet(ost_tree_view *view, int point) {
    const ost_point *points = view->tree->points;
    int throat = points[point].parent < 0 ? point : view->throat[points[point].parent];
    double excess = log(speed_at(view, throat) / speed_at(view, point)) -
                    (points[point].distance_mm - points[throat].distance_mm) / jet_memory_mm;
    view->throat[point] = excess > 0 ? throat : point;
    return ost_clamp(excess, 0, 3);
}

static void describe_flow(ost_tree_view *view, const ost_steady_edge *edge, int point) {
    const ost_edge_sample *laws = view->laws, *law = &laws[point];
    const ost_point *at = &view->tree->points[point];
    const double density = view->physiology->density_kg_m3,
                 viscosity = view->physiology->viscosity_mpa_s * OST_MPA_S;
    const double speed = speed_at(view, point), diameter = ost_point_diameter(at);
    const double friction = edge->terms.viscous * viscosity * law->flow, excess = follow_jet(view, point);
    float *feature = view->features[point];
    feature[OST_FEATURE_REYNOLDS] = logf((float)ost_max(density * speed * diameter * OST_MM / viscosity, 1));
    feature += SHAPE_FEATURES_END;
    *feature++ = logf((float)ost_clamp(law->dynamic / (density / 2 * speed * speed), 1, 400));
    *feature++ = friction > 0 ? logf((float)ost_clamp(law->loss / friction, 0.5, 1000)) : 0;
    *feature++ = (float)ost_min(law->flow / laws[view->neighbours[1][OST_UPSTREAM][point]].flow, 1);
    *feature++ = (float)ost_min(laws[view->neighbours[1][OST_DOWNSTREAM][point]].flow / law->flow, 1);
    *feature++ = (float)excess;

    // Where a jet would be if it ran straight on: it breaks up sooner once it meets the wall.
    const ost_point *throat = &view->tree->points[view->throat[point]];
    const ost_vec3 away = v3_sub(at->position, throat->position);
    const float strength = (float)ost_min(excess, 1);
    *feature++ = strength * squash(at->distance_mm - throat->distance_mm, diameter);
    *feature++ = strength * squash(v3_length(v3_cross(away, throat->tangent)), diameter / 4);
    *feature = strength * squash(v3_distance(at->tangent, throat->tangent), 0.2);
}

void ost_tree_view_flow(ost_tree_view *view, const ost_steady_model *model, ost_steady_workspace *workspace) {
    ost_steady_model plain = *model;
    plain.corrections = NULL;
    ost_steady_model_sample(&plain, view->physiology, workspace, 1, view->laws);
    for (int p = 0; p < view->tree->point_count; p++) {
        describe_flow(view, &model->edges[p], p);
    }
}
