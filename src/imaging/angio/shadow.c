#include "imaging/angio/shadow.h"

#define SPACING 0.25 // radii; the tube is then 0.3% thinner than its balls, on average

// A stretch of a ray inside the lumen. Those of one ray form a list.
typedef struct chord {
    float near, far;
    float length_sum, attenuation_sum; // over its balls, for their mean density
    int next;                          // index plus 1, or 0
} chord;

typedef struct rays {
    ost_arena *arena;
    int *first; // [pixel count], like `next`
    int count;
    chord *chords;
} rays;

void ost_balls_add_tube(ost_arena *arena, ost_balls *balls, const ost_ball *from, const ost_ball *to) {
    double step = SPACING * ost_max(ost_min(from->radius, to->radius), 0.2);
    int count = (int)ceil(v3_distance(from->centre, to->centre) / step);
    for (int i = 1; i <= count; i++) {
        double t = (double)i / count;
        OST_APPEND(
            arena, balls->at, balls->count,
            (ost_ball){v3_lerp(from->centre, to->centre, t), from->radius + t * (to->radius - from->radius),
                       from->density + t * (to->density - from->density), v3_lerp(from->slip, to->slip, t)});
    }
}

// The wide balls beside a steep narrowing would bulge into it, so each must fit inside the nearby sections.
static double inscribed_radius(const ost_balls *balls, int b) {
    double square = ost_square(balls->at[b].radius);
    for (int way = -1; way <= 1; way += 2) {
        for (int n = b + way; n >= 0 && n < balls->count; n += way) {
            ost_vec3 span = v3_sub(balls->at[n].centre, balls->at[b].centre);
            if (v3_dot(span, span) >= square) {
                break;
            }
            square = ost_min(square, v3_dot(span, span) + ost_square(balls->at[n].radius));
        }
    }
    return sqrt(square);
}

static void add_chord(rays *all, int pixel, chord new) {
    chord *joined = NULL;
    for (int *link = &all->first[pixel]; *link && all->chords;) {
        chord *old = &all->chords[*link - 1];
        if (old->near > new.far || old->far < new.near) {
            link = &old->next;
            continue;
        }
        new = (chord){new.near < old->near ? new.near : old->near, new.far > old->far ? new.far : old->far,
                      new.length_sum + old->length_sum, new.attenuation_sum + old->attenuation_sum, 0};
        if (joined) {
            *link = old->next;
        } else {
            joined = old;
            link = &old->next;
        }
    }
    new.next = joined ? joined->next : all->first[pixel];
    if (joined) {
        *joined = new;
    } else {
        OST_APPEND(all->arena, all->chords, all->count, new);
        all->first[pixel] = all->arena->failed ? 0 : all->count;
    }
}

// Rays within a few degrees of the axis see a ball as a disc.
static void add_ball(rays *all, const ost_ball *ball, const ost_camera *camera, const ost_plane *frame) {
    ost_vec3 place = v3_add(ost_project(camera, ball->centre), ball->slip);
    double scale = ost_pixels_per_mm(camera, ball->centre), reach = ball->radius * scale;
    float depth = (float)v3_distance(ball->centre, camera->source), mm = (float)(1 / scale);
    int bottom = (int)ost_clamp(floor(place.y + reach), -1, frame->height - 1);
    for (int y = (int)ost_clamp(ceil(place.y - reach), 0, frame->height); y <= bottom; y++) {
        double room = ost_max(reach * reach - ost_square(y - place.y), 0);
        int right = (int)ost_clamp(floor(place.x + sqrt(room)), -1, frame->width - 1);
        for (int x = (int)ost_clamp(ceil(place.x - sqrt(room)), 0, frame->width); x <= right; x++) {
            float half = mm * sqrtf((float)ost_max(room - ost_square(x - place.x), 1e-9));
            add_chord(all, y * frame->width + x,
                      (chord){depth - half, depth + half, half, half * (float)ball->density, 0});
        }
    }
}

ost_plane ost_shadow_cast(ost_arena *arena, const ost_balls *balls, const ost_camera *camera, int width,
                          int height) {
    OST_SCRATCH(scratch);
    ost_plane shadow = ost_plane_new(arena, width, height);
    rays all = {.arena = scratch, .first = OST_NEW(scratch, int, ost_plane_size(&shadow))};
    for (int b = 0; b < balls->count && !scratch->failed; b++) {
        ost_ball ball = balls->at[b];
        ball.radius = inscribed_radius(balls, b);
        add_ball(&all, &ball, camera, &shadow);
    }
    arena->failed |= scratch->failed;
    for (int pixel = 0; all.chords && pixel < ost_plane_size(&shadow) && !arena->failed; pixel++) {
        for (int c = all.first[pixel]; c; c = all.chords[c - 1].next) {
            const chord *part = &all.chords[c - 1];
            shadow.values[pixel] += (part->far - part->near) * part->attenuation_sum / part->length_sum;
        }
    }
    return shadow;
}
