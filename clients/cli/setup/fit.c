// A pattern search, after Hooke and Jeeves. Each round bakes a step up and a step down in every
// factor, and then all the steps that helped at once. A round that gains nothing halves the step.
#include "setup/fit.h"

#include "clients/assets/json_tree.h"
#include "terminal.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 6, FIRST_STEP = 2, MOST_LEVELS = 6 };
enum { MOST_VARIANTS = 1 + MOST_ROUNDS * (2 * SINEW_FIT_FACTORS + 1) };

// A factor is its ratio to the power of a whole level.
static const struct {
    const char *name;
    double ratio;
} factor_table[SINEW_FIT_FACTORS] = {
    [SINEW_FIT_FOLLOW] = {"follow", 1.1},      [SINEW_FIT_CLEARANCE] = {"radius", 1.2},
    [SINEW_FIT_LEGS] = {"leg capsules", 1.04}, [SINEW_FIT_STIFFNESS] = {"stiffness", 1.06},
    [SINEW_FIT_DAMPING] = {"damping", 1.15},   [SINEW_FIT_TIES] = {"ties", 1.35},
};

// Against a centimetre of cut. Each level costs a little, or a skirt would end as stiff as a bell
// for gains that nobody sees.
static const double trembling_weight = 4, distortion_weight = 0.5, level_cost = 0.01;
static const double unseen_cut = 0.005; // cm

typedef struct {
    int levels[SINEW_FIT_FACTORS];
    trial_score score;
} variant;

typedef struct {
    const fit_request *request;
    jury *judges;
    sinew_error *error;
    variant variants[MOST_VARIANTS];
    uint32_t count, judged, best;
} search;

static void find_factors(const variant *own, float *factors) {
    for (int i = 0; i < SINEW_FIT_FACTORS; i++) {
        double factor = 1;
        for (int level = 0; level < own->levels[i]; level++) factor *= factor_table[i].ratio;
        for (int level = 0; level > own->levels[i]; level--) factor /= factor_table[i].ratio;
        factors[i] = (float)factor;
    }
}

// No gain elsewhere pays for a longer cut than the untuned document has.
static double cost_of(const search *s, const variant *own) {
    if (own->score.cut > s->variants[0].score.cut + unseen_cut) return INFINITY;
    double cost = own->score.noticed_cut + trembling_weight * own->score.trembling +
                  distortion_weight * own->score.distortion;
    for (int i = 0; i < SINEW_FIT_FACTORS; i++)
        cost += level_cost * own->levels[i] * own->levels[i];
    return cost;
}

// Its place among the variants. A new one waits to be judged.
static uint32_t propose(search *s, variant own) {
    for (int i = 0; i < SINEW_FIT_FACTORS; i++)
        if (own.levels[i] < -MOST_LEVELS || own.levels[i] > MOST_LEVELS) return s->best;
    uint32_t at = 0;
    while (at < s->count && memcmp(s->variants[at].levels, own.levels, sizeof own.levels) != 0)
        at++;
    if (at == s->count) s->variants[s->count++] = own;
    return at;
}

static json_object *document_of(const search *s, const variant *own) {
    float factors[SINEW_FIT_FACTORS];
    find_factors(own, factors);
    return s->request->make_document(s->request->context, factors, s->error);
}

static bool judge_waiting(search *s) {
    json_object *documents[2 * SINEW_FIT_FACTORS] = {0};
    trial_score scores[2 * SINEW_FIT_FACTORS];
    uint32_t count = s->count - s->judged;
    bool is_done = true;
    for (uint32_t i = 0; is_done && i < count; i++)
        is_done = (documents[i] = document_of(s, &s->variants[s->judged + i])) != NULL;
    is_done = is_done && jury_judge(s->judges, documents, count, scores, s->error);
    for (uint32_t i = 0; i < count; i++) json_object_put(documents[i]);
    for (uint32_t i = 0; is_done && i < count; i++, s->judged++) {
        s->variants[s->judged].score = scores[i];
        if (cost_of(s, &s->variants[s->judged]) < cost_of(s, &s->variants[s->best]))
            s->best = s->judged;
    }
    return is_done;
}

static bool run_round(search *s, int step) {
    const variant start = s->variants[s->best];
    uint32_t tried[SINEW_FIT_FACTORS][2];
    for (int i = 0; i < SINEW_FIT_FACTORS; i++)
        for (int way = 0; way < 2; way++) {
            variant moved = start;
            moved.levels[i] += way ? step : -step;
            tried[i][way] = propose(s, moved);
        }
    if (!judge_waiting(s)) return false;
    variant together = start;
    for (int i = 0; i < SINEW_FIT_FACTORS; i++) {
        const variant *down = &s->variants[tried[i][0]], *up = &s->variants[tried[i][1]];
        const variant *better = cost_of(s, up) < cost_of(s, down) ? up : down;
        if (cost_of(s, better) < cost_of(s, &start)) together.levels[i] = better->levels[i];
    }
    propose(s, together);
    return judge_waiting(s);
}

static void show_progress(const search *s, int round) {
    trial_score best = s->variants[s->best].score;
    terminal_line(stderr,
                  "Fitting, round %d of at most %d: cut %.2f, trembling %.2f, distortion %.2f",
                  round, MOST_ROUNDS, best.cut, best.trembling, best.distortion);
}

static void write_notes(const search *s, const float *factors, json_object *notes) {
    trial_score before = s->variants[0].score, after = s->variants[s->best].score;
    json_append_text(notes,
                     "fit: of %u variants, the best takes the cut from %.2f to %.2f, trembling "
                     "from %.2f to %.2f and distortion from %.2f to %.2f (cm, at 160 cm tall)",
                     s->count, before.cut, after.cut, before.trembling, after.trembling,
                     before.distortion, after.distortion);
    for (int i = 0; i < SINEW_FIT_FACTORS; i++)
        if (s->variants[s->best].levels[i] != 0)
            json_append_text(notes, "fit: %s times %.2f", factor_table[i].name, factors[i]);
}

static bool run_search(search *s, float *factors, json_object *notes) {
    if (jury_garment_count(s->judges) == 0) {
        json_append_text(notes, "fit: there is no garment with a skin, so nothing is changed");
        return true;
    }
    if (!judge_waiting(s)) return false;
    show_progress(s, 0);
    for (int round = 1, step = FIRST_STEP; round <= MOST_ROUNDS && step > 0; round++) {
        uint32_t before = s->best;
        if (!run_round(s, step)) return false;
        show_progress(s, round);
        if (s->best == before) step /= 2;
    }
    find_factors(&s->variants[s->best], factors);
    write_notes(s, factors, notes);
    return true;
}

bool fit_search(const fit_request *request, float factors[SINEW_FIT_FACTORS], json_object *notes,
                sinew_error *error) {
    search s = {.request = request, .error = error, .count = 1};
    find_factors(s.variants, factors);
    json_object *untuned = document_of(&s, s.variants);
    s.judges = untuned ? jury_open(&request->trials, untuned, 2 * SINEW_FIT_FACTORS, error) : NULL;
    json_object_put(untuned);
    bool is_done = s.judges && run_search(&s, factors, notes);
    jury_close(s.judges);
    return is_done;
}
