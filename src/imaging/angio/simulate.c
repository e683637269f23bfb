// Beer-Lambert attenuation of a beating tree that fills and clears, with a catheter, ribs, a spine, a
// diaphragm and lung. Scatter, blur and photon noise follow, then a display curve. The table moves between
// runs, and the stated angles are a little off.
#include "imaging/angio/simulate.h"

#include "imaging/angio/shadow.h"

#define FRAME_MS (1000 / 7.5)
#define TO_ISOCENTRE_MM 750.0
#define TABLE_SHIFT_MM 5.0   // deviation along each axis
#define ANGLE_ERROR_DEG 0.3  // likewise
#define FRONT_MM_PER_MS 0.36 // of the contrast
#define APART_DEG 40.0
#define SYSTOLE 0.6 // of the cycle, until the heart is back at rest
enum { SIZE = 512, FRAMES = 14, BITS = 8, COARSE = 4, RIBS = 7, ROUTINE_VIEWS = 8, STRIDE = 4 };

typedef struct scene {
    const ost_phantom *phantom;
    const ost_artery *artery;
    ost_random random;
    ost_camera camera;
    ost_vec3 catheter[4]; // a Bezier curve that ends at the ostium
    double catheter_radius, density, scatter, blur, photons, beat_ms, first_beat_ms;
    ost_plane body; // attenuation
} scene;

static double draw(scene *work, double low, double high) {
    return ost_random_uniform(&work->random, low, high);
}

static ost_vec3 scatter_about(scene *work, ost_vec3 mean, double deviation) {
    for (int a = 0; a < 3; a++) {
        mean.axis[a] += ost_random_normal(&work->random, 0, deviation);
    }
    return mean;
}

// What is the same in every run.
static void place_catheter(scene *work) {
    const ost_heart *heart = &work->phantom->heart;
    const ost_point *ostium = &work->phantom->tree.points[work->artery->first];
    work->catheter[3] = ostium->position;
    work->catheter[2] = scatter_about(work, v3_step(ostium->position, ostium->tangent, -42), 4);
    work->catheter[1] = scatter_about(work, v3_step(heart->aorta, heart->aorta_axis, 25), 4);
    work->catheter[0] =
        scatter_about(work, v3_step(v3_step(heart->aorta, heart->aorta_axis, 50), v3(0, 0, 1), 110), 8);
    work->catheter_radius = (draw(work, 0, 1) < 0.5 ? 5 : 6) / 6.0; // French
    work->beat_ms = draw(work, 750, 1050);
}

// How much of the tree a view hides by overlap and foreshortening. Wide vessels and lesions matter most.
static double hidden_in(const scene *work, ost_vec3 axis) {
    const ost_point *points = work->phantom->tree.points;
    double hidden = 0;
    for (int p = work->artery->first; p <= work->artery->last; p += STRIDE) {
        double share = ost_square(ost_square(v3_dot(points[p].tangent, axis)));
        for (int q = work->artery->first; q <= work->artery->last; q += STRIDE) {
            ost_vec3 span = v3_sub(points[q].position, points[p].position);
            double reach = (points[p].reference_diameter_mm + points[q].reference_diameter_mm) / 2;
            share = v3_length(span) > 2 * reach && v3_length(v3_cross(span, axis)) < reach ? 1 : share;
        }
        hidden += share * (points[p].reference_diameter_mm +
                           10 * (points[p].reference_diameter_mm - ost_point_diameter(&points[p])));
    }
    return hidden;
}

// As an analyst would take them from a routine study: the clearest first, and each well apart from the last.
static ost_vec3 choose_angles(scene *work, int view) {
    static const double routine[2][ROUTINE_VIEWS][2] = {
        {{-30, -25}, {-10, 38}, {40, 25}, {0, -32}, {-32, 30}, {45, -28}, {20, 35}, {60, 10}},
        {{40, 0}, {-30, 0}, {30, 25}, {-35, 12}, {45, -10}, {0, 32}, {-20, 25}, {15, 0}}}; // LAO, cranial
    ost_vec3 angles[ROUTINE_VIEWS];
    ost_camera cameras[ROUTINE_VIEWS];
    double hidden[ROUTINE_VIEWS];
    for (int r = 0; r < ROUTINE_VIEWS; r++) {
        const double *usual = routine[work->artery->side == OST_SIDE_RIGHT][r];
        angles[r] = scatter_about(work, v3(usual[0], usual[1], 0), 3);
        cameras[r] = ost_camera_make(angles[r].x, angles[r].y, 1, 1, 1, angles[r]);
        hidden[r] = hidden_in(work, cameras[r].axis);
    }
    int last = -1;
    for (int v = 0; v <= view; v++) {
        int best = 0;
        double least = INFINITY;
        for (int r = 0; r < ROUTINE_VIEWS; r++) {
            double cost =
                hidden[r] +
                (last >= 0 && ost_cameras_apart_deg(&cameras[last], &cameras[r]) < APART_DEG ? 1e6 : 0);
            best = cost < least ? r : best;
            least = ost_min(least, cost);
        }
        hidden[last = best] = INFINITY;
    }
    return angles[last];
}

static void aim(scene *work, int view, ost_xa *xa) {
    ost_vec3 stated = choose_angles(work, view);
    ost_vec3 low = work->catheter[3], high = low;
    for (int p = work->artery->first; p <= work->artery->last; p++) {
        low = v3_min(low, work->phantom->tree.points[p].position);
        high = v3_max(high, work->phantom->tree.points[p].position);
    }
    ost_vec3 isocentre = scatter_about(work, v3_lerp(low, high, 0.5), 3);
    work->random.state += (uint64_t)view << 32;

    stated = v3(round(10 * stated.x) / 10, round(10 * stated.y) / 10, 0);
    ost_vec3 actual = scatter_about(work, stated, ANGLE_ERROR_DEG);
    xa->source_detector_mm = round(draw(work, 980, 1120));
    work->camera = ost_camera_make(actual.x, actual.y, xa->source_detector_mm, TO_ISOCENTRE_MM,
                                   xa->pixel_mm[0], v3((SIZE - 1) / 2.0, (SIZE - 1) / 2.0, 0));
    work->camera =
        ost_camera_moved(&work->camera, scatter_about(work, isocentre, view ? TABLE_SHIFT_MM : 0), 0);
    for (int f = 0; f < FRAMES; f++) {
        xa->frames[f] = (ost_xa_frame){f * FRAME_MS, stated.x, stated.y, false};
    }
}

static double soft_step(double x) {
    return 0.5 + 0.5 * x / sqrt(1 + x * x);
}

// In mm at the isocentre, since all of this lies far from the heart.
static void draw_body(ost_arena *arena, scene *work) {
    ost_plane coarse = ost_plane_new(arena, SIZE / COARSE, SIZE / COARSE),
              lung = ost_plane_new(arena, 48, 48);
    work->body = ost_plane_new(arena, SIZE, SIZE);
    double spine = draw(work, -55, 55), slant = draw(work, -0.7, 0.7), first_rib = draw(work, -105, -75),
           dome = draw(work, 25, 70), dome_middle = draw(work, -60, 20);
    for (int i = 0; i < ost_plane_size(&lung) && !arena->failed; i++) {
        lung.values[i] = (float)ost_random_normal(&work->random, 0, 0.025);
    }
    for (int i = 0; i < ost_plane_size(&coarse) && !arena->failed; i++) {
        int row = i / coarse.width;
        ost_vec3 share = v3_scale(v3(i % coarse.width, row, 0), 1.0 / coarse.width);
        double x = (share.x - 0.5) * SIZE * work->camera.pixel_mm,
               y = (share.y - 0.5) * SIZE * work->camera.pixel_mm;
        double sum =
            ost_plane_at(&lung, v3_scale(share, lung.width)) +
            0.45 * soft_step((62 - hypot(x - 5, y - 8)) / 5) +
            0.4 * soft_step((y - dome - ost_square(x - dome_middle) / 220) / 1.5) +
            soft_step((19 - fabs(x - spine)) / 1.2) * (0.16 + 0.12 * soft_step(6 * sin(y / 4.2) + 4));
        for (int rib = 0; rib < RIBS; rib++) {
            double off = fabs(y - first_rib - 30 * rib - slant * x - x * x / 400);
            sum += soft_step((6 - off) / 0.8) * (0.07 + 0.008 * ost_min(off, 6));
        }
        coarse.values[i] = (float)sum;
    }
    for (int i = 0; i < SIZE * SIZE && !arena->failed; i++) {
        int row = i / SIZE;
        work->body.values[i] = (float)ost_plane_at(&coarse, v3_scale(v3(i % SIZE, row, 0), 1.0 / COARSE));
    }
}

// The heart shortens, narrows and twists.
static ost_vec3 contract(const ost_heart *heart, ost_vec3 position, double squeeze) {
    ost_vec3 axis = v3_unit(heart->apex), fixed = v3_step(heart->centre, heart->apex, 0.7),
             off = v3_sub(position, fixed), aside = v3_step(off, axis, -v3_dot(off, axis));
    position = v3_step(v3_step(position, axis, -0.14 * squeeze * v3_dot(off, axis)), aside, -0.09 * squeeze);
    return v3_step(position, v3_cross(axis, aside), squeeze * (0.1 + 0.0025 * v3_dot(off, axis)));
}

static ost_ball ball_at(const scene *work, int p, double time_ms, double squeeze) {
    const ost_point *point = &work->phantom->tree.points[p];
    double since = time_ms - 100 - point->distance_mm / FRONT_MM_PER_MS;
    double filling = ost_clamp(since / 120, 0, 1) * ost_clamp((1750 - since) / 300, 0, 1) *
                     (1 - point->distance_mm / 1000);
    return (ost_ball){.centre = contract(&work->phantom->heart, point->position, squeeze),
                      .radius = ost_point_diameter(point) / 2,
                      .density = work->density * filling};
}

static ost_balls pose(ost_arena *arena, const scene *work, double time_ms) {
    double phase = fmod(time_ms - work->first_beat_ms + work->beat_ms, work->beat_ms) / work->beat_ms,
           squeeze = phase < SYSTOLE ? ost_square(sin(M_PI * phase / SYSTOLE)) : 0;
    ost_balls balls = {0};
    for (int p = work->artery->first + 1; p <= work->artery->last; p++) {
        ost_ball from = ball_at(work, work->phantom->tree.points[p].parent, time_ms, squeeze),
                 to = ball_at(work, p, time_ms, squeeze);
        from.radius = ost_min(from.radius, 1.1 * to.radius); // a branch starts at its own width
        ost_balls_add_tube(arena, &balls, &from, &to);
    }
    ost_ball last = {
        .centre = work->catheter[0], .radius = work->catheter_radius, .density = 1.1 * work->density};
    ost_vec3 tug = v3_sub(contract(&work->phantom->heart, work->catheter[3], squeeze), work->catheter[3]);
    for (int step = 1; step <= 100; step++) {
        const ost_vec3 *c = work->catheter;
        double t = step / 100.0;
        ost_vec3 middle = v3_lerp(c[1], c[2], t);
        ost_ball next = last;
        next.centre = v3_step(v3_lerp(v3_lerp(v3_lerp(c[0], c[1], t), middle, t),
                                      v3_lerp(middle, v3_lerp(c[2], c[3], t), t), t),
                              tug, t);
        ost_balls_add_tube(arena, &balls, &last, &next);
        last = next;
    }
    return balls;
}

static bool expose(const scene *work, int frame, uint16_t *values) {
    OST_SCRATCH(scratch);
    ost_random random = {work->random.state + ((uint64_t)frame << 40)};
    ost_balls balls = pose(scratch, work, frame * FRAME_MS);
    ost_plane beam = ost_shadow_cast(scratch, &balls, &work->camera, SIZE, SIZE);
    for (int i = 0; i < SIZE * SIZE && !scratch->failed; i++) {
        beam.values[i] = expf(-beam.values[i] - work->body.values[i]) + (float)work->scatter;
    }
    ost_plane blurred = ost_plane_blur(scratch, &beam, work->blur);
    for (int i = 0; i < SIZE * SIZE && !scratch->failed; i++) { // a sum of four is near enough to normal
        uint64_t bits = ost_random_bits(&random);
        int sum = (int)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
        beam.values[i] = (float)(sum - 2 * 0xffff) / 37837.0F;
    }
    ost_plane grain = ost_plane_blur(scratch, &beam, 0.5); // which leaves 0.64 of its deviation
    for (int i = 0; i < SIZE * SIZE && !scratch->failed; i++) {
        double dose = blurred.values[i] + grain.values[i] / 0.64 * sqrt(blurred.values[i] / work->photons);
        values[i] = (uint16_t)ost_min(215 * sqrt(ost_max(dose, 0)) + 0.5, (1 << BITS) - 1);
    }
    return !scratch->failed;
}

ost_status ost_angiogram_simulate(const ost_run *run, const ost_phantom *phantom, int view, ost_xa *xa) {
    OST_SCRATCH(scratch);
    scene work = {.phantom = phantom,
                  .artery = &phantom->tree.arteries[(run->options.side == OST_SIDE_RIGHT) !=
                                                    (phantom->tree.arteries[0].side == OST_SIDE_RIGHT)],
                  .random = {0xa9610 + ((uint64_t)run->options.seed << 20)}};
    *xa = (ost_xa){.study = (uint64_t)run->options.seed,
                   .series_number = view + 1,
                   .instance_number = 1,
                   .width = SIZE,
                   .height = SIZE,
                   .frame_count = FRAMES,
                   .bits = BITS,
                   .pixel_mm = {0.4, 0.4},
                   .source_patient_mm = TO_ISOCENTRE_MM,
                   .table_mm = {NAN, NAN, NAN},
                   .heart_rate_per_min = NAN,
                   .frames = OST_NEW(run->arena, ost_xa_frame, FRAMES),
                   .values = OST_NEW(run->arena, uint16_t, (size_t)FRAMES * SIZE * SIZE)};
    OST_CHECK_MEMORY(run->arena, run->error);
    place_catheter(&work);
    aim(&work, view, xa);
    work.density = draw(&work, 0.13, 0.22); // per mm
    work.scatter = draw(&work, 0.06, 0.16); // of the unattenuated beam
    work.blur = draw(&work, 0.7, 1.1);      // pixels
    work.photons = draw(&work, 500, 1500);  // in a pixel of the unattenuated beam
    work.first_beat_ms = draw(&work, 0, work.beat_ms);
    draw_body(scratch, &work);
    OST_CHECK_MEMORY(scratch, run->error);
    bool is_whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_whole) num_threads(ost_run_threads(run))
    for (int f = 0; f < FRAMES; f++) {
        is_whole = expose(&work, f, xa->values + (ptrdiff_t)f * SIZE * SIZE) && is_whole;
    }
    return is_whole ? OST_OK : ost_out_of_memory(run->error);
}
