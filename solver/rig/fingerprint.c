// Hashes all that affects a rig's motion: field by field, up to where a struct has padding.
#include "solver/rig/compiler.h"

#define HASH_UP_TO(hash, record, type, field) \
    sinew_hash_words(hash, record, offsetof(type, field) / 4)
#define HASH_ALL(hash, records, count) \
    sinew_hash_words(hash, records, (count) * sizeof *(records) / 4)

static uint64_t hash_wind(uint64_t hash, const wind *own) {
    return HASH_UP_TO(hash, own, wind, blows);
}

static uint64_t hash_strand(uint64_t hash, const sinew_rig *rig, const strand *own) {
    const uint32_t switches[] = {own->vrm, own->meets_world, own->in_surface};
    hash = HASH_ALL(HASH_UP_TO(hash, own, strand, vrm), switches, 3);
    if (own == rig->strands || own->tuning != own[-1].tuning)
        hash = HASH_ALL(hash, own->tuning, own->count);
    hash = HASH_ALL(HASH_ALL(hash, own->leaders, own->leader_count), own->list, own->list_count);
    return HASH_ALL(hash, own->contact_from, rig->collider_count);
}

static uint64_t hash_collider(uint64_t hash, const collider *own) {
    const uint64_t others[] = {own->inside, own->mesh ? own->mesh->hash : 0};
    return HASH_ALL(HASH_UP_TO(hash, own, collider, inside), others, 2);
}

void sinew_fingerprint_rig(sinew_rig *rig) {
    size_t settings = (offsetof(sinew_rig, teleport_mode) - offsetof(sinew_rig, substeps)) / 4;
    uint64_t hash = hash_wind(sinew_hash_words(rig->layout, &rig->substeps, settings), &rig->wind);
    for (uint32_t i = 0; i < rig->strand_count; i++)
        hash = hash_strand(hash, rig, &rig->strands[i]);
    for (uint32_t i = 0; i < rig->collider_count; i++)
        hash = hash_collider(hash, &rig->colliders[i]);
    for (const tie *own = rig->ties; own < rig->ties + rig->tie_count; own++) {
        const uint32_t switches[] = {own->collides, own->is_rung};
        hash = HASH_ALL(HASH_UP_TO(hash, own, tie, collides), switches, 2);
    }
    for (const self_body *own = rig->self_bodies; own && own < rig->self_bodies + rig->self_count;
         own++) {
        const int32_t switches[] = {own->layer, own->meets_all};
        hash = HASH_ALL(hash, switches, 2);
    }
    for (const force_zone *own = rig->zones; own < rig->zones + rig->zone_count; own++) {
        size_t fields = (offsetof(force_zone, placement) - offsetof(force_zone, a)) / 4 + 1;
        hash = sinew_hash_words(hash_wind(hash, &own->turbulence), own->a, fields);
    }
    rig->fingerprint =
        HASH_ALL(HASH_ALL(hash, rig->pins, rig->pin_count), rig->segments, rig->segment_count);
}
