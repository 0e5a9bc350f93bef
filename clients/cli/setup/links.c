#include "setup/document.h"
#include "setup/names.h"
#include "setup/ring.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DUMMIES = 10 }; // along a bone, and along a tie

// Rigid ties make a closed skirt a tube, which a stride drags up the legs. Soft ones stretch, and
// their bridges must then still meet.
static const double skirt_stiffness = 0.15, skirt_stretch = 1.5;

typedef struct {
    json_object *physics;
    const setup_character *character;
    bone_tree tree;
    ring_column *columns; // room for every chain
    int count;
} linker;

static json_object *chain_of(const linker *l, const ring_column *column) {
    return document_item(l->physics, "chains", column->chain);
}

// How many spheres fill the gap between two others.
static int spheres_between(double distance, double radius) {
    double count = ceil(distance / (2 * radius) - 0.001) - 1;
    return (int)fmin(fmax(count, 0), MOST_DUMMIES);
}

static double radius_of(const linker *l, const ring_column *column) {
    double in_units = sinew_default_chain().radius.value;
    return document_least(chain_of(l, column), "radius", in_units) * column->run.unit;
}

static double longest_tie(const bone_tree *tree, int a, int b) {
    double longest = 0;
    for (; a != NO_BONE && b != NO_BONE;
         a = tree_next_in_chain(tree, a), b = tree_next_in_chain(tree, b))
        longest = fmax(longest, vec3_distance(tree_far_end(tree, a), tree_far_end(tree, b)));
    return longest;
}

// The counts are chosen on purpose, so they should draw no warning.
static void allow_dummies(json_object *physics, const char *key, int standard, int more) {
    json_object *warn = json_member(physics, "warn");
    double allowed = document_least(warn, key, (double)standard);
    if (more == 0 || allowed == 0 || allowed > 1e6) return;
    if (warn && !json_object_is_type(warn, json_type_object)) return;
    json_set_integer(json_ensure_object(physics, "warn"), key, (int64_t)allowed + more);
}

// Ties match dummies by their place along the bone, so all columns get the same count.
static int add_dummies(const linker *l, const ring_column *columns, int count) {
    int dummies = 0;
    for (int i = 0; i < count; i++) {
        int needed = spheres_between(columns[i].run.unit, radius_of(l, &columns[i]));
        dummies = needed > dummies ? needed : dummies;
    }
    for (int i = 0; i < count; i++)
        if (!json_member(chain_of(l, &columns[i]), "subdivision"))
            json_set(chain_of(l, &columns[i]), "subdivision", json_object_new_int(dummies));
    return dummies;
}

static void append_link(const linker *l, const ring_column *columns, int count) {
    json_object *link = json_object_new_object();
    bool closed = columns[count - 1].joined;
    int dummies = add_dummies(l, columns, count), bridges = 0, bones = 0;
    for (int i = 0; i < count; i++) {
        const ring_column *column = &columns[i], *next = &columns[(i + 1) % count];
        const char *name = document_chain_name(chain_of(l, column));
        document_append(link, "chains", json_object_new_string(name));
        bones += column->run.count;
        if (!column->joined) continue;
        int needed = spheres_between(longest_tie(&l->tree, column->run.start, next->run.start) *
                                         (closed ? skirt_stretch : 1),
                                     (radius_of(l, column) + radius_of(l, next)) / 2);
        bridges = needed > bridges ? needed : bridges;
    }
    json_set(link, "closed", json_object_new_boolean(closed));
    if (closed) json_set_number(link, "stiffness", skirt_stiffness);
    json_set(link, "subdivision", json_object_new_int(bridges));
    document_append(l->physics, "links", link);

    sinew_physics_def standard = sinew_default_physics();
    allow_dummies(l->physics, "inter_bone_dummies", standard.warn.inter_bone_dummies,
                  bones * dummies);
    allow_dummies(l->physics, "bridge_dummies", standard.warn.bridge_dummies,
                  bones * (dummies + 1) * bridges);
}

// One link for each panel of cloth.
static bool link_columns(const linker *l, sinew_error *error) {
    if (!ring_arrange(l->columns, l->count, &l->tree, &l->character->skin))
        return sinew_fail(error, SINEW_IO, "out of memory");
    for (int first = 0, i = 0; i < l->count; i++) {
        if (l->columns[i].joined && i < l->count - 1) continue;
        if (i > first) append_link(l, l->columns + first, i + 1 - first);
        first = i + 1;
    }
    return true;
}

static void offer_column(linker *l, int index) {
    json_object *chain = document_item(l->physics, "chains", index);
    int start = tree_find(&l->tree, document_text(chain, "start"));
    if (start == NO_BONE) return;
    tree_run run = tree_measure_run(&l->tree, start);
    // The fork above the columns of a skirt carries them, and is not one of them.
    int below = l->tree.bones[run.last].first_child;
    bool is_fork = below != NO_BONE && l->tree.bones[below].chain != NO_CHAIN &&
                   l->tree.bones[below].next_sibling != NO_BONE;
    if (run.unit > 0 && !is_fork)
        l->columns[l->count++] = (ring_column){.chain = index, .run = run};
}

static bool linker_create(linker *l, json_object *physics, const setup_character *character,
                          sinew_error *error) {
    *l = (linker){.physics = physics, .character = character};
    if (!tree_create(&l->tree, character, physics, error)) return false;
    l->columns = calloc((size_t)document_count(physics, "chains") + 1, sizeof *l->columns);
    if (!l->columns) tree_destroy(&l->tree);
    return l->columns || sinew_fail(error, SINEW_IO, "out of memory");
}

static void linker_destroy(linker *l) {
    free(l->columns);
    tree_destroy(&l->tree);
}

static bool matches(const char *pattern, const char *name) {
    return name && (strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0);
}

// Drops the links that hold only gathered chains, so that none is tied twice.
static void drop_old_links(const linker *l) {
    json_object *names = json_object_new_object();
    for (int i = 0; i < l->count; i++)
        json_set(names, document_chain_name(chain_of(l, &l->columns[i])), NULL);
    for (int index = document_count(l->physics, "links") - 1; index >= 0; index--) {
        json_object *link = document_item(l->physics, "links", index);
        int count = document_count(link, "chains"), known = 0;
        for (int i = 0; i < count; i++) {
            const char *name = json_object_get_string(document_item(link, "chains", i));
            known += name && json_object_object_get_ex(names, name, NULL);
        }
        if (count > 0 && known == count)
            json_object_array_del_idx(json_member(l->physics, "links"), (size_t)index, 1);
    }
    json_object_put(names);
}

static bool gather_matches(linker *l, const char *pattern, sinew_error *error) {
    for (int i = 0; i < document_count(l->physics, "chains"); i++) {
        json_object *chain = document_item(l->physics, "chains", i);
        const char *name = document_chain_name(chain);
        if (!matches(pattern, name) && !matches(pattern, document_text(chain, "start"))) continue;
        if (document_is_vrm(chain))
            return sinew_fail(error, SINEW_INVALID_PARAMS,
                              "--link %s: chain \"%s\" has vrm motion, which takes no links; "
                              "convert it with `sinew init --convert`",
                              pattern, name);
        offer_column(l, i);
    }
    return l->count >= 2 ||
           sinew_fail(error, SINEW_INVALID_PARAMS,
                      "--link %s: a link needs two chains, and %s of the %d matches", pattern,
                      l->count ? "only one" : "none", document_count(l->physics, "chains"));
}

bool setup_add_link(json_object *physics, const setup_character *character, const char *pattern,
                    sinew_error *error) {
    linker l;
    if (!linker_create(&l, physics, character, error)) return false;
    bool linked = gather_matches(&l, pattern, error);
    if (linked) drop_old_links(&l);
    linked = linked && link_columns(&l, error);
    linker_destroy(&l);
    return linked;
}

static garment garment_of(json_object *physics, int index) {
    json_object *chain = document_item(physics, "chains", index);
    const char *start = document_text(chain, "start");
    return start && !document_is_vrm(chain) ? name_garment(start) : NO_GARMENT;
}

bool setup_link_garments(json_object *physics, const setup_character *character,
                         sinew_error *error) {
    linker l;
    if (!linker_create(&l, physics, character, error)) return false;
    bool linked = true;
    for (garment kind = NO_GARMENT + 1; linked && kind < GARMENT_END; kind++) {
        l.count = 0;
        for (int i = 0; i < document_count(physics, "chains"); i++)
            if (garment_of(physics, i) == kind) offer_column(&l, i);
        linked = l.count < 2 || link_columns(&l, error);
    }
    linker_destroy(&l);
    return linked;
}
