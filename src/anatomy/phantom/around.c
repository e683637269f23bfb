// A phantom that follows a real patient's arteries: their course and calibre, as round tubes, on a heart
// fitted to them.
#include "anatomy/phantom/phantom.h"

#define OSTIA_APART 1.8 // aortic radii, which puts them 130 degrees apart
#define HEADING_MM 8.0  // along an artery, to where its direction is taken
enum { FIT_STEPS = 3000, FIT_STRIDE = 16 };

// At the phantoms' spacing. `into` maps each point of `real` to the nearest new one.
static void resample_vessel(ost_arena *arena, const ost_tree *real, int index, int *into, ost_tree *tree) {
    const ost_vessel *old = &real->vessels[index];
    const int joint = real->points[old->first].parent;
    const double start = real->points[joint < 0 ? old->first : joint].distance_mm;
    ost_vessel *vessel = &tree->vessels[index];
    vessel->first = tree->point_count;
    for (int p = old->first, step = joint >= 0; p <= old->last; p++) {
        const ost_point *to = &real->points[p], *from = to->parent < 0 ? to : &real->points[to->parent];
        const ost_point *sized = p == old->first ? to : from;
        for (; start + step * OST_PHANTOM_STEP_MM <= to->distance_mm || tree->point_count == vessel->first;
             step++) {
            double t = ost_min((start + step * OST_PHANTOM_STEP_MM - from->distance_mm) /
                                   ost_max(to->distance_mm - from->distance_mm, 1e-9),
                               1);
            ost_point point = {.position = v3_lerp(from->position, to->position, t),
                               .tangent = to->tangent,
                               .parent = tree->point_count > vessel->first ? tree->point_count - 1
                                         : joint < 0                       ? -1
                                                                           : into[joint],
                               .vessel = index,
                               .area_mm2 = sized->area_mm2 + t * (to->area_mm2 - sized->area_mm2),
                               .reference_diameter_mm = to->reference_diameter_mm};
            OST_APPEND(arena, tree->points, tree->point_count, point);
            if (arena->failed) {
                return;
            }
        }
        into[p] = tree->point_count - 1;
    }
    vessel->last = tree->point_count - 1;
}

// The sphere through both ostia that the arteries leave most directly.
static void fit_aorta(const ost_tree *tree, ost_heart *heart) {
    ost_vec3 ostia[2], leaving = v3(0, 0, 0);
    for (int a = 0; a < 2; a++) {
        const ost_artery *artery = &tree->arteries[a];
        int ahead = ost_min_int(artery->first + (int)(HEADING_MM / OST_PHANTOM_STEP_MM),
                                tree->vessels[tree->points[artery->first].vessel].last);
        ostia[a] = tree->points[artery->first].position;
        leaving = v3_add(leaving, v3_unit(v3_sub(tree->points[ahead].position, ostia[a])));
    }
    double apart = v3_distance(ostia[0], ostia[1]);
    ost_vec3 chord = v3_unit(v3_sub(ostia[0], ostia[1]));
    leaving = v3_unit(v3_step(leaving, chord, -v3_dot(leaving, chord)));
    heart->aorta_radius = ost_max(apart / OSTIA_APART, 14);
    heart->aorta = v3_step(v3_lerp(ostia[0], ostia[1], 0.5), leaving,
                           -sqrt(ost_square(heart->aorta_radius) - ost_square(apart / 2)));
    heart->aorta_axis = v3_unit(v3_step(v3(0, 0, 1), chord, -chord.z));
}

static double misfit(const ost_tree *tree, const ost_heart *heart, const ost_heart *usual) {
    const double pull = 0.05; // of the usual heart, against the arteries
    double sum = 0;
    for (int p = 0; p < tree->point_count; p += FIT_STRIDE) {
        ost_vec3 normal;
        sum += ost_square(ost_heart_height(heart, tree->points[p].position, &normal));
    }
    return sum * FIT_STRIDE / tree->point_count +
           pull * (ost_square(v3_distance(heart->centre, usual->centre)) +
                   ost_square(v3_distance(heart->apex, usual->apex)) +
                   ost_square(v3_distance(heart->up, usual->up)) +
                   ost_square(v3_distance(heart->left, usual->left)));
}

// By a random walk that keeps each step that helps.
static void fit_heart(const ost_tree *tree, ost_random *random, ost_heart *heart) {
    ost_heart usual = ost_heart_draw(random);
    ost_vec3 from_aorta = v3_sub(usual.centre, usual.aorta);
    fit_aorta(tree, &usual);
    usual.centre = v3_add(usual.aorta, from_aorta);
    *heart = usual;
    double best = misfit(tree, heart, &usual);
    for (int step = 0; step < FIT_STEPS; step++) {
        ost_heart tried = *heart;
        ost_vec3 *moved[] = {&tried.centre, &tried.apex, &tried.up, &tried.left};
        moved[step % 4]->axis[step % 3] += ost_random_normal(random, 0, 2);
        ost_vec3 left = v3_unit(v3_cross(tried.up, tried.apex));
        tried.left = v3_scale(left, v3_length(tried.left));
        tried.up = v3_scale(v3_unit(v3_cross(tried.apex, left)), v3_length(tried.up));
        double cost = misfit(tree, &tried, &usual);
        if (cost < best) {
            *heart = tried;
            best = cost;
        }
    }
}

ost_status ost_phantom_around(ost_run *run, const char *path, ost_phantom *phantom) {
    OST_SCRATCH(scratch);
    ost_run unheard = {.options = run->options, .arena = scratch, .error = run->error};
    ost_anatomy anatomy;
    OST_TRY(ost_anatomy_read(&unheard, &path, 1, &(ost_positions){0}, &anatomy));
    const ost_tree *real = &anatomy.tree;
    if (real->artery_count != 2 || !real->arteries[0].side || !real->arteries[1].side) {
        return ost_fail(run->error, OST_BAD_INPUT, "%s: --around needs one left and one right coronary tree",
                        path);
    }
    ost_tree *tree = &phantom->tree;
    *phantom = (ost_phantom){
        .tree = {.vessel_count = real->vessel_count,
                 .artery_count = 2,
                 .dominance = real->dominance,
                 .vessels =
                     ost_arena_copy(run->arena, real->vessels, real->vessel_count * sizeof *real->vessels),
                 .arteries = ost_arena_copy(run->arena, real->arteries, 2 * sizeof *real->arteries)}};
    int *into = OST_NEW(scratch, int, real->point_count);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int v = 0; v < real->vessel_count && !run->arena->failed; v++) {
        resample_vessel(run->arena, real, v, into, tree);
        ost_artery *artery = &tree->arteries[tree->vessels[v].artery];
        artery->first =
            real->points[real->vessels[v].first].parent < 0 ? tree->vessels[v].first : artery->first;
        artery->last = tree->vessels[v].last;
        artery->is_cut_off = tree->vessels[v].is_cut_off = false;
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    ost_random random = {(uint64_t)run->options.seed};
    fit_heart(tree, &random, &phantom->heart);
    return ost_phantom_add_lesions(run, &random, run->options.lesions, phantom);
}
