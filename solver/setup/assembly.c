// Writes what was found as a definition, after what was given.
#include "solver/setup/figure.h"

#include <string.h>

enum { MOST_DUMMIES = 10, MOST_LAYERS = 13 };

// Rigid ties make a closed skirt a tube, which a stride drags up the legs.
static const float skirt_tie_stiffness = 0.04f, firm_tie_stiffness = 0.15f,
                   cape_tie_stiffness = 0.5f, hair_tie_stiffness = 0.3f;

// Soft ties stretch, and their bridges must then still meet.
static const double tie_stretch = 1.5;

static bool has_name(sinew_names names, const char *name) {
    for (uint32_t i = 0; i < names.count; i++)
        if (strcmp(names.names[i], name) == 0) return true;
    return false;
}

static bool is_collider_name(const sinew_physics_def *physics, const char *name) {
    for (uint32_t i = 0; i < physics->collider_count; i++)
        if (physics->colliders[i].name && strcmp(physics->colliders[i].name, name) == 0)
            return true;
    return false;
}

static bool is_group_name(const sinew_physics_def *physics, const char *name) {
    for (uint32_t i = 0; i < physics->group_count; i++)
        if (strcmp(physics->groups[i].name, name) == 0) return true;
    return false;
}

static const char *unused_name(figure *it, const sinew_physics_def *physics, const char *name,
                               bool (*is_taken)(const sinew_physics_def *, const char *)) {
    const char *tried = name;
    for (unsigned number = 2; tried && is_taken(physics, tried); number++)
        tried = sinew_arena_format(it->kept, it->error, "%s_%u", name, number);
    return tried;
}

static void store_rounded(vec3 point, double precision, float *to) {
    to[0] = rounded(point.x, precision);
    to[1] = rounded(point.y, precision);
    to[2] = rounded(point.z, precision);
}

static bool add_colliders(figure *it, sinew_physics_def *physics) {
    sinew_collider_def *colliders = NULL;
    if (!KEEP(it, colliders, physics->collider_count + it->capsule_count)) return false;
    for (uint32_t i = 0; i < physics->collider_count; i++) colliders[i] = physics->colliders[i];
    physics->colliders = colliders;
    for (const body_capsule *each = it->capsules; each < it->capsules + it->capsule_count; each++) {
        const figure_bone *bone = &it->bones[each->bone];
        double scale = affine_size(bone->rest), precision = each->shape.radii[0] / scale / 30;
        if (!isnormal(precision)) continue;
        sinew_collider_def made = sinew_default_collider();
        const char **groups = NULL;
        made.name = unused_name(it, physics, bone->name, is_collider_name);
        if (!made.name || !KEEP(it, groups, 2)) return false;
        groups[0] = "body";
        groups[1] = sinew_setup_region_name(bone->region);
        made.groups = (sinew_names){2, groups};
        made.shape = SINEW_SHAPE_CAPSULE;
        made.bone = bone->name;
        affine to_bone = affine_inverse(bone->rest);
        store_rounded(affine_point(to_bone, each->shape.ends[0]), precision, made.a);
        store_rounded(affine_point(to_bone, each->shape.ends[1]), precision, made.b);
        made.radius = rounded(each->shape.radii[0] / scale, precision);
        made.radius_b = rounded(each->shape.radii[1] / scale, precision);
        // An arm must let go of hair that it pins to the chest.
        made.priority = bone->region >= REGION_ARM ? -1 : 0;
        colliders[physics->collider_count++] = made;
    }
    return true;
}

// The regions among `wanted` that have a collider.
static unsigned present_regions(const sinew_physics_def *physics, unsigned wanted) {
    unsigned present = 0;
    for (int part = 0; part < REGION_COUNT; part++)
        for (uint32_t i = 0; (wanted >> part & 1) && i < physics->collider_count; i++)
            if (has_name(physics->colliders[i].groups, sinew_setup_region_name((region)part)))
                present |= 1U << part;
    return present;
}

// A converted chain keeps its author's colliders too, unless it is a garment: those include hands.
static bool name_colliders(figure *it, strand *own, unsigned regions) {
    sinew_names kept =
        own->is_converted && !own->covers_legs ? own->def.colliders : (sinew_names){0};
    if (own->is_converted && !own->covers_legs && !kept.names && own->def.collide) return true;
    const char **names = NULL;
    if (!KEEP(it, names, kept.count + REGION_COUNT)) return false;
    uint32_t count = 0;
    for (; count < kept.count; count++) names[count] = kept.names[count];
    for (int part = 0; part < REGION_COUNT; part++)
        if (regions >> part & 1) names[count++] = sinew_setup_region_name((region)part);
    own->def.collide = count > 0;
    own->def.colliders = count > 0 ? (sinew_names){count, names} : (sinew_names){0};
    return true;
}

// A part is all the strands of one kind and layer.
typedef struct {
    uint32_t count;
    unsigned reaches;
    const char *group;
} part;

static part *part_of(part *parts, const strand *own) {
    return &parts[own->kind * MOST_LAYERS + (uint32_t)own->def.layer % MOST_LAYERS];
}

// Everything but which bones it has, and how it fits them.
static sinew_group_def group_like(const strand *own, const char *name) {
    sinew_chain_def shared = own->common;
    shared.name = shared.start = shared.end = NULL;
    shared.tip_length = sinew_default_chain().tip_length;
    shared.collide = own->def.collide;
    shared.colliders = own->def.colliders;
    shared.subdivision = own->def.subdivision;
    return (sinew_group_def){name, own->def.preset, shared};
}

static bool add_groups(figure *it, sinew_physics_def *physics) {
    part parts[KIND_COUNT * MOST_LAYERS] = {0};
    sinew_group_def *groups = NULL;
    if (!KEEP(it, groups, physics->group_count + (size_t)KIND_COUNT * MOST_LAYERS)) return false;
    for (uint32_t i = 0; i < physics->group_count; i++) groups[i] = physics->groups[i];
    physics->groups = groups;
    unsigned present = present_regions(physics, ~0U), given = present_regions(&it->given, ~0U);
    FOR_STRANDS(own, it) {
        part_of(parts, own)->count += own->is_new;
        part_of(parts, own)->reaches |= (own->reaches & present) | (own->meets & given);
    }
    FOR_STRANDS(own, it) {
        part *whole = part_of(parts, own);
        if (!own->is_new && !own->is_converted) continue;
        // Without a fitted body a chain meets all, so that it will meet what the user adds.
        if ((present || !own->meets) &&
            !name_colliders(it, own, whole->reaches & ~(own->is_new ? 0 : own->avoids)))
            return false;
        if (own->is_new && whole->count > 1 && !whole->group) {
            whole->group =
                unused_name(it, physics, sinew_setup_kind_name(own->kind), is_group_name);
            if (!whole->group) return false;
            groups[physics->group_count++] = group_like(own, whole->group);
        }
        if (own->is_new) own->def.group = whole->group;
        if (own->avoids && own->is_new && !name_colliders(it, own, own->reaches & ~own->avoids))
            return false;
    }
    return true;
}

static const char *chain_name(const strand *own) {
    return own->def.name ? own->def.name : own->def.start;
}

// How many spheres fill the gap between two others.
static int spheres_between(double distance, double radius) {
    return (int)fmin(fmax(ceil(distance / (2 * radius) - 0.001) - 1, 0), MOST_DUMMIES);
}

static double least_radius(const strand *own) {
    sinew_curve radius = own->def.radius;
    double least = radius.count ? INFINITY : radius.value;
    for (uint32_t i = 0; i < radius.count; i++)
        if (radius.values[i] < least) least = radius.values[i];
    return least * own->unit;
}

// Dummies and bridges enough to close the gaps. They are meant, so they should draw no warning.
static void add_bridges(const figure *it, const sheet *cloth, sinew_link_def *link,
                        sinew_physics_def *physics) {
    int dummies = 0, bones = 0;
    for (uint32_t i = 0; i < cloth->count; i++) {
        const strand *a = &it->strands[cloth->columns[i]],
                     *b = &it->strands[cloth->columns[(i + 1) % cloth->count]];
        int along = spheres_between(a->unit, least_radius(a));
        dummies = along > dummies ? along : dummies;
        bones += (int)a->count;
        for (uint32_t row = 1;
             row <= a->count && row <= b->count && (i + 1 < cloth->count || cloth->is_closed);
             row++) {
            double tie = vec3_distance(a->joints[row], b->joints[row]) *
                         (cloth->is_closed ? tie_stretch : 1);
            int across = spheres_between(tie, (least_radius(a) + least_radius(b)) / 2);
            link->subdivision = across > link->subdivision ? across : link->subdivision;
        }
    }
    for (uint32_t i = 0; i < cloth->count; i++) {
        sinew_curve *own = &it->strands[cloth->columns[i]].def.subdivision;
        if (own->count == 0 && own->value == 0) own->value = (float)dummies;
    }
    int32_t *limits[2] = {&physics->warn.inter_bone_dummies, &physics->warn.bridge_dummies};
    const int more[2] = {bones * dummies, bones * (dummies + 1) * link->subdivision};
    for (int i = 0; i < 2; i++)
        if (*limits[i] > 0 && *limits[i] < INT32_MAX - more[i]) *limits[i] += more[i];
}

// Where columns hang from different legs, a stride draws the top of the cloth between them through
// a thigh. Its anchors cannot give way, so contact there would only fling the columns up.
static bool exclude_crotch(figure *it, const sheet *cloth, sinew_link_def *link) {
    const char **pairs = NULL;
    if (!KEEP(it, pairs, 2 * (size_t)cloth->count)) return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i + 1 < cloth->count + cloth->is_closed; i++) {
        int32_t a = it->strands[cloth->columns[i]].start;
        int32_t b = it->strands[cloth->columns[(i + 1) % cloth->count]].start;
        if (leg_of(it, a) == NONE || leg_of(it, b) == NONE || leg_of(it, a) == leg_of(it, b) ||
            it->strands[cloth->columns[i]].count == 1)
            continue;
        pairs[count++] = it->bones[a].name;
        pairs[count++] = it->bones[b].name;
    }
    if (count) link->exclude = (sinew_names){count, pairs};
    return true;
}

static bool make_link(figure *it, const sheet *cloth, sinew_link_def *link,
                      sinew_physics_def *physics) {
    const char **names = NULL;
    if (!KEEP(it, names, cloth->count)) return false;
    for (uint32_t i = 0; i < cloth->count; i++)
        names[i] = chain_name(&it->strands[cloth->columns[i]]);
    *link = sinew_default_link();
    link->chains = (sinew_names){cloth->count, names};
    link->closed = cloth->is_closed;
    const strand *first = &it->strands[cloth->columns[0]];
    if (first->kind == KIND_LONG_HAIR && !cloth->is_chosen) {
        link->stiffness = hair_tie_stiffness;
        return true;
    }
    if (first->covers_legs || cloth->is_closed) link->stiffness = skirt_tie_stiffness;
    // Bridges need more, or they would part; and a link that was asked for must show.
    if (!first->is_surface || cloth->is_chosen || it->bones[first->start].region == REGION_SHIN)
        link->stiffness = fmaxf(link->stiffness, firm_tie_stiffness);
    if (first->kind == KIND_CAPE && !cloth->is_closed) link->stiffness = cape_tie_stiffness;
    link->stiffness = rounded(fmin(link->stiffness * factor_of(it, SINEW_FIT_TIES), 1), 0.01);
    link->surface = first->is_surface;
    if (!link->surface) add_bridges(it, cloth, link, physics);
    return !link->surface || exclude_crotch(it, cloth, link);
}

// Whether a link that the user has chosen ties all its chains again.
static bool is_superseded(const sinew_link_def *old, const sinew_link_def *links,
                          const bool *is_chosen, uint32_t count) {
    uint32_t tied = 0;
    for (uint32_t name = 0; name < old->chains.count; name++)
        for (uint32_t i = 0; i < count; i++)
            tied += is_chosen[i] && has_name(links[i].chains, old->chains.names[name]);
    return tied > 0 && tied == old->chains.count;
}

static bool add_links(figure *it, sinew_physics_def *physics) {
    sinew_link_def *links = NULL, *made = NULL;
    bool *is_chosen = NULL;
    uint32_t count = 0, kept = 0;
    if (!KEEP(it, links, physics->link_count + it->sheet_count) ||
        !BORROW(it, made, it->sheet_count) || !BORROW(it, is_chosen, it->sheet_count))
        return false;
    for (const sheet *cloth = it->sheets; cloth < it->sheets + it->sheet_count; cloth++) {
        if (!cloth->is_linked) continue;
        is_chosen[count] = cloth->is_chosen;
        if (!make_link(it, cloth, &made[count++], physics)) return false;
    }
    for (uint32_t i = 0; i < physics->link_count; i++)
        if (!is_superseded(&physics->links[i], made, is_chosen, count))
            links[kept++] = physics->links[i];
    for (uint32_t i = 0; i < count; i++) links[kept++] = made[i];
    physics->links = links;
    physics->link_count = kept;
    return true;
}

static bool add_chains(figure *it, sinew_setup *result) {
    sinew_chain_def *chains = NULL;
    sinew_tail_def *tails = NULL;
    if (!KEEP(it, chains, it->strand_count) || !KEEP(it, tails, it->strand_count)) return false;
    result->physics.chains = chains;
    result->physics.chain_count = it->strand_count;
    result->tails = tails;
    FOR_STRANDS(own, it) {
        *chains++ = own->def;
        if (!own->needs_tail) continue;
        vec3 tail = affine_point(affine_inverse(it->bones[own->end].rest), own->joints[own->count]);
        tails[result->tail_count].bone = it->bones[own->end].name;
        store_rounded(tail, vec3_length(tail) / 100, tails[result->tail_count++].tail);
    }
    return true;
}

bool sinew_setup_assemble(figure *it, sinew_setup *result) {
    result->physics = it->given;
    return add_colliders(it, &result->physics) && add_links(it, &result->physics) &&
           add_groups(it, &result->physics) && add_chains(it, result);
}
