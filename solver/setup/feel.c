// How each kind of part moves, and which regions of the body it meets.
#include "solver/setup/figure.h"

#define LEGS (REGION_BIT(THIGH) | REGION_BIT(SHIN))
#define TRUNK (REGION_BIT(HIPS) | REGION_BIT(TORSO))

// A strand is a trunk if its branches reach this many times as far as it does itself.
static const double least_lever = 1.25, trunk_degrees = 50;

// In degrees a second. A faster spin would wind loose cloth round the body.
static const float fastest_felt_spin = 240;

// A garment meets only what it covers: an arm would scoop a skirt up, or pinch it to the thigh.
static const struct {
    const char *name, *preset;
    unsigned meets;
} kinds[KIND_COUNT] = {
    [KIND_SKIRT] = {"skirt", "skirt", LEGS | REGION_BIT(FOOT)},
    [KIND_COAT] = {"coat", "coat", LEGS | REGION_BIT(FOOT)},
    [KIND_CAPE] = {"cape", "cape", LEGS | TRUNK | REGION_BIT(ARM) | REGION_BIT(FOREARM)},
    [KIND_SLEEVE] = {"sleeves", "sleeve", REGION_BIT(FOREARM) | REGION_BIT(ARM)},
    [KIND_CLOTH] = {"cloth", "cloth", LEGS | TRUNK | REGION_BIT(HEAD)},
    [KIND_LONG_HAIR] = {"long_hair", "long_hair", TRUNK | REGION_BIT(HEAD) | REGION_BIT(ARM)},
    [KIND_HAIR] = {"hair", "hair", REGION_BIT(HEAD) | REGION_BIT(TORSO)},
    [KIND_TAIL] = {"tail", "tail", LEGS | TRUNK},
    // It cannot bend out of the way, and a capsule could only buckle it.
    [KIND_ANTENNA] = {"antennae", "antenna", 0},
    [KIND_ACCESSORY] = {"accessories", "accessory", TRUNK | REGION_BIT(HEAD) | REGION_BIT(THIGH)},
    [KIND_JIGGLE] = {"jiggle", "jiggle", 0},
    [KIND_JELLY] = {"jelly", "jelly", TRUNK | REGION_BIT(HEAD)},
    [KIND_SPRING] = {"springs", "spring", TRUNK | REGION_BIT(HEAD)},
};

const char *sinew_setup_kind_name(part_kind kind) { return kinds[kind].name; }

unsigned sinew_setup_covered_regions(part_kind kind) { return kinds[kind].meets; }

const char *sinew_preset_for_name(const char *name) { return kinds[sinew_name_kind(name)].preset; }

static sinew_curve constant(float value) { return (sinew_curve){.value = value}; }

static sinew_curve scaled(sinew_curve share, double factor) {
    return constant(rounded(fmin(share.value * factor, 1), 0.01));
}

// The presets are for any rig. On a modelled character, a part must also keep its place.
static void refine_preset(const strand *own, sinew_chain_def *def) {
    def->keep_shape = constant(1);
    def->margin = constant(0); // the radius is measured
    def->bounce = constant(0);
    switch (own->kind) {
    case KIND_SKIRT:
    case KIND_COAT:
        def->taper = false; // the hem must keep up with the knee
        break;
    case KIND_CAPE: def->max_turn = fastest_felt_spin; break;
    case KIND_CLOTH:
        def->stiffness = constant(0.12f);
        def->cone_limit = constant(70);
        def->friction = constant(0);
        def->turn_damping = constant(0.5f);
        def->max_turn = fastest_felt_spin;
        break;
    case KIND_TAIL: def->turn_damping = constant(0.5f); break;
    case KIND_LONG_HAIR:
        def->cone_limit = constant(60);
        def->turn_damping = constant(0.5f);
        break;
    case KIND_HAIR: // short locks lie close to the face, and a landing would flip them over
        def->cone_limit = constant(30);
        def->backstop = constant(0.15f);
        def->stiffness = constant(0.3f);
        def->damping = constant(0.2f);
        def->friction = constant(0);
        break;
    case KIND_ACCESSORY: // a true spring would rattle against the body
        def->motion = SINEW_MOTION_CHAIN;
        def->turn_damping = constant(0.4f);
        def->stiffness = constant(0.3f);
        def->friction = constant(0);
        break;
    case KIND_JIGGLE:
        def->stiffness = constant(0.55f);
        def->damping = constant(0.4f);
        def->gravity_scale = constant(1);
        def->cone_limit = constant(20);
        def->stretch = constant(0);
        break;
    default: break;
    }
}

// A trunk does not feel its branches, and each degree that it turns swings them all. Left as soft
// as a lock of its own length, it would throw them about.
static void firm_up_trunk(strand *own) {
    if (!(own->reach > least_lever * own->length && own->length > 0) || own->covers_legs) return;
    double lever = own->reach / own->length;
    own->def.stiffness = scaled(own->def.stiffness, lever);
    own->def.cone_limit =
        constant(rounded(fmin(own->def.cone_limit.value, trunk_degrees) / lever, 1));
}

bool sinew_setup_choose_feel(figure *it) {
    const char *chosen = it->options->preset;
    if (chosen && !sinew_apply_preset(&(sinew_chain_def){0}, chosen))
        return sinew_fail(it->error, SINEW_INVALID_PARAMS,
                          "options.preset: no preset is named '%s'", chosen);
    if (chosen && !(chosen = sinew_arena_copy_text(it->kept, chosen, it->error))) return false;
    FOR_STRANDS(own, it) {
        sinew_chain_def *def = &own->def;
        own->meets = is_spring(own) ? 0 : kinds[own->kind].meets;
        // A kick would fold such a gown into the thigh.
        if (own->covers_legs && it->bones[own->start].region == REGION_SHIN)
            own->meets &= ~REGION_BIT(THIGH);
        if (own->is_converted && !sinew_setup_convert_spring(it, own)) return false;
        if ((own->is_new || own->is_converted) && own->sheet != NONE)
            def->layer = it->sheets[own->sheet].layer;
        if (!own->is_new) continue;
        def->start = it->bones[own->start].name;
        def->end = it->bones[own->end].name;
        def->preset = chosen ? chosen : kinds[own->kind].preset;
        sinew_apply_preset(def, def->preset);
        if (!chosen) refine_preset(own, def);
        if (is_cloth(own->kind)) {
            def->stiffness = scaled(def->stiffness, factor_of(it, SINEW_FIT_STIFFNESS));
            def->damping = scaled(def->damping, factor_of(it, SINEW_FIT_DAMPING));
        }
        own->common = *def;
        if (chosen) continue;
        if (!sinew_setup_drape(it, own)) return false;
        firm_up_trunk(own);
    }
    return true;
}
