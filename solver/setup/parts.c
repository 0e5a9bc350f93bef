// Tells what each strand is a part of, from where it hangs and what it covers. A name chooses among
// the kinds that the shape allows.
#include "solver/setup/figure.h"

#include <string.h>

// As shares of the figure's size.
static const double long_hair_length = 0.16, cape_above_hips = 0.2, least_layer_gap = 0.003;

static double descent_of(const figure *it, const strand *own) {
    return -vec3_dot(vec3_unit(vec3_sub(own->joints[own->count], own->joints[0])), it->up);
}

static bool starts_high(const figure *it, const strand *own) {
    return height_of(it, own->joints[0]) > hip_height(it) + cape_above_hips * it->size;
}

static bool hangs_over_legs(const figure *it, const strand *own) {
    return !is_bare(it, own) && may_carry_garment(it->bones[own->start].region) &&
           descent_of(it, own) > 0.25 &&
           height_of(it, own->joints[own->count]) < hip_height(it) + 0.01 * it->size;
}

// A panel of cloth is much wider than it is thick, as a tail or a strap is not.
static bool is_panel(const figure *it, const strand *own) {
    skin_section section = sinew_setup_section(it, own, own->count / 2);
    return section.half_width > 0.03 * it->size &&
           section.half_width > 2.5 * section.half_thickness;
}

static part_kind kind_by_shape(const figure *it, const strand *own, bool is_sheet) {
    region from = it->bones[own->start].region;
    if (from == REGION_HEAD) return descent_of(it, own) < -0.3 ? KIND_ANTENNA : KIND_HAIR;
    if (from >= REGION_ARM && descent_of(it, own) > 0.25) return KIND_SLEEVE;
    if (is_sheet && descent_of(it, own) > 0.5 && own->length > 0.12 * it->size) return KIND_CAPE;
    if (is_panel(it, own) && descent_of(it, own) > 0.5)
        return !hangs_over_legs(it, own) ? KIND_CLOTH
               : starts_high(it, own)    ? KIND_CAPE
                                         : KIND_COAT;
    bool is_central = fabs(vec3_dot(own->joints[0], it->side) - it->middle) < 0.03 * it->size;
    return from == REGION_HIPS && is_central && own->length > 0.15 * it->size ? KIND_TAIL
                                                                              : KIND_ACCESSORY;
}

static part_kind named_kind(const figure *it, const strand *own) {
    part_kind kind = sinew_name_kind(it->bones[own->start].name);
    return kind == KIND_NONE && own->def.name ? sinew_name_kind(own->def.name) : kind;
}

static void classify_strand(const figure *it, strand *own) {
    own->kind = named_kind(it, own);
    if (own->kind == KIND_NONE && own->depth > 0) own->kind = trunk_of(it, own)->kind;
    if (own->kind == KIND_NONE) own->kind = kind_by_shape(it, own, own->sheet != NONE);
    if (own->kind == KIND_LONG_HAIR) own->kind = KIND_HAIR;
    own->covers_legs = is_cloth(own->kind) && hangs_over_legs(it, own);
}

// All columns of a sheet are of one kind.
static void classify_sheet(const figure *it, const sheet *cloth) {
    const strand *first = &it->strands[cloth->columns[0]];
    part_kind named = named_kind(it, first), kind = first->kind;
    uint32_t covering = 0;
    for (uint32_t i = 0; i < cloth->count; i++)
        covering += hangs_over_legs(it, &it->strands[cloth->columns[i]]);
    bool covers =
        3 * covering >= cloth->count && (named == KIND_NONE || is_cloth(named) || cloth->is_closed);
    if (covers && (named < KIND_SKIRT || named > KIND_CAPE))
        kind = starts_high(it, first) ? KIND_CAPE : KIND_COAT;
    if (covers && kind == KIND_COAT && cloth->is_closed) kind = KIND_SKIRT;
    for (uint32_t i = 0; i < cloth->count; i++) {
        it->strands[cloth->columns[i]].kind = kind;
        it->strands[cloth->columns[i]].covers_legs = covers;
    }
}

// In the order of the bones, so that a branch can take after its trunk. Hair is long if the whole
// tree that it is a branch of is.
static void find_long_hair(const figure *it) {
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        strand *own = strand_starting_at(it, rank);
        if (!own || own->kind != KIND_HAIR) continue;
        if (own->depth > 0 ? trunk_of(it, own)->kind == KIND_LONG_HAIR
                           : own->reach > long_hair_length * it->size)
            own->kind = KIND_LONG_HAIR;
    }
}

// VRM 0.x ends a spring 7 cm on from its last bone, wherever the skin goes. A column of one bone
// then points away from the hips, and would not pass for a skirt. `ends` keeps where each spring
// ended.
static void aim_springs_at_skin(const figure *it, vec3 *ends, double *lengths) {
    FOR_STRANDS(own, it) {
        vec3 end;
        ends[own - it->strands] = own->joints[own->count];
        if (!is_spring(own) || !own->def.end || it->bones[own->end].first_child != NONE ||
            own->count > 1 || !sinew_setup_skin_end(it, own->end, &end))
            continue;
        sinew_setup_move_end(own, end, lengths);
        own->needs_tail = true;
    }
}

// A spring that runs on past its skin, as VRM 0.x makes each do, is cut back to it. One that stops
// short of its skin is drawn out.
static void replace_spring(figure *it, strand *own, double *lengths) {
    while (own->count > 1 && own->skin > 0 && it->bones[own->end].skin_below < 1)
        own->end = own->bones[--own->count - 1];
    vec3 head = origin_of(it, own->end), end = own->joints[own->count], skin_end;
    if (it->bones[own->end].first_child == NONE && !own->needs_tail &&
        sinew_setup_skin_end(it, own->end, &skin_end)) {
        vec3 way = vec3_unit(vec3_sub(end, head));
        end = vec3_move(head, way, fmax(vec3_dot(vec3_sub(skin_end, head), way), 0.01 * it->size));
        own->needs_tail = true;
    }
    sinew_setup_move_end(own, end, lengths);
    sinew_chain_def spring = own->def;
    own->def = sinew_default_chain();
    own->def.name = spring.name;
    own->def.tip_length = spring.tip_length;
    own->is_new = true;
}

static void decide_springs(figure *it, const vec3 *ends, double *lengths) {
    sinew_springs choice = it->options->springs;
    FOR_STRANDS(own, it) {
        if (!is_spring(own)) continue;
        if (own->needs_tail && (choice == SINEW_SPRINGS_KEEP || !own->covers_legs)) {
            sinew_setup_move_end(own, ends[own - it->strands], lengths);
            own->needs_tail = false;
        }
        if (choice == SINEW_SPRINGS_KEEP) continue;
        if (choice != SINEW_SPRINGS_CONVERT && !own->covers_legs) continue;
        if (choice == SINEW_SPRINGS_REPLACE_GARMENTS && own->def.end && own->def.skip.count == 0)
            replace_spring(it, own, lengths);
        else
            own->is_converted = true;
    }
}

static bool is_in_given_link(const figure *it, const strand *own) {
    const char *name = own->def.name ? own->def.name : own->def.start;
    for (uint32_t i = 0; own->source != NONE && i < it->given.link_count; i++)
        for (uint32_t j = 0; j < it->given.links[i].chains.count; j++)
            if (strcmp(it->given.links[i].chains.names[j], name) == 0) return true;
    return false;
}

// A surface meets only spheres and capsules.
static bool can_use_surfaces(const sinew_physics_def *physics) {
    for (uint32_t i = 0; i < physics->collider_count; i++)
        if (physics->colliders[i].shape == SINEW_SHAPE_MESH) return false;
    return true;
}

// Ties cost time, so they go only where a gap would show: in cloth, and in long hair.
static void decide_link(figure *it, sheet *cloth) {
    const strand *first = &it->strands[cloth->columns[0]];
    bool wants = it->options->links && (is_cloth(first->kind) || first->kind == KIND_LONG_HAIR);
    for (uint32_t i = 0; wants && i < cloth->count; i++) {
        const strand *own = &it->strands[cloth->columns[i]];
        wants = !is_spring(own) && !is_in_given_link(it, own);
    }
    cloth->is_linked = wants || cloth->is_chosen;
    bool is_surface = cloth->is_linked && (cloth->is_chosen || is_cloth(first->kind)) &&
                      can_use_surfaces(&it->given);
    for (uint32_t i = 0; i < cloth->count; i++) {
        it->strands[cloth->columns[i]].is_newly_linked = cloth->is_linked;
        it->strands[cloth->columns[i]].is_surface = is_surface;
    }
}

static bool is_garment(const figure *it, const sheet *cloth) {
    return cloth->is_linked && it->strands[cloth->columns[0]].covers_legs;
}

// Positive if most of the columns of `outer` that hang over `inner` lie outside it.
static int count_outside(const figure *it, const sheet *outer, const sheet *inner) {
    int votes = 0;
    for (uint32_t i = 0; i < outer->count; i++)
        for (int step = 1; step <= 3; step++) {
            double offset;
            vec3 point = strand_point(&it->strands[outer->columns[i]], 0.3 * step);
            if (sinew_setup_offset_from_sheet(it, inner, point, &offset) &&
                fabs(offset) > least_layer_gap * it->size)
                votes += offset > 0 ? 1 : -1;
        }
    return votes;
}

static void find_layers(const figure *it) {
    enum { MOST_GARMENTS = 12 };
    sheet *garments[MOST_GARMENTS];
    bool lies_over[MOST_GARMENTS][MOST_GARMENTS] = {0};
    int count = 0;
    for (uint32_t i = 0; i < it->sheet_count && count < MOST_GARMENTS; i++)
        if (is_garment(it, &it->sheets[i])) garments[count++] = &it->sheets[i];
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++) {
            int votes = count_outside(it, garments[a], garments[b]) -
                        count_outside(it, garments[b], garments[a]);
            lies_over[a][b] = votes > 2;
            lies_over[b][a] = votes < -2;
        }
    for (int pass = 0; pass < count; pass++)
        for (int a = 0; a < count; a++)
            for (int b = 0; b < count; b++) {
                if (!lies_over[a][b] || garments[b]->layer >= count) continue;
                if (garments[b]->layer == 0) garments[b]->layer = 1;
                if (garments[a]->layer <= garments[b]->layer)
                    garments[a]->layer = garments[b]->layer + 1;
            }
}

bool sinew_setup_find_parts(figure *it) {
    vec3 *ends = NULL;
    double *lengths = NULL;
    if (!BORROW(it, ends, it->strand_count) || !BORROW(it, lengths, it->bone_count)) return false;
    aim_springs_at_skin(it, ends, lengths);
    // In the order of the bones, so that a branch can take after its trunk.
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        strand *own = strand_starting_at(it, rank);
        if (own) classify_strand(it, own);
    }
    for (uint32_t i = 0; i < it->sheet_count; i++) classify_sheet(it, &it->sheets[i]);
    find_long_hair(it);
    decide_springs(it, ends, lengths);
    for (uint32_t i = 0; i < it->sheet_count; i++) decide_link(it, &it->sheets[i]);
    find_layers(it);
    return true;
}
