#include "solver/setup/names.h"

#include <stddef.h>
#include <string.h>

// Lists are separated by spaces. A stem that starts with * is found anywhere in a word; any other
// must be the whole word, but for a plural s and prefixes such as "left" and "upper".
//
// The first row that fits wins, so a "hair_ribbon" is a ribbon and a "ponytail" is hair.
static const struct {
    part_kind kind;
    const char *stems;
} kinds[] = {
    {KIND_ACCESSORY,
     "*ribbon *earring *pendant *necklace *necktie *tassel *strap *pouch *backpack *handbag "
     "*satchel *holster *amulet *charm bag bell bow chain cord rope string tie hat *リボン *ﾘﾎﾞﾝ "
     "*紐 *飾 *ネックレス *ネクタイ *ﾈｸﾀｲ *イヤリング"},
    {KIND_ANTENNA,
     "*antenna *ahoge *cowlick *whisker *feather *plume *feeler ear *アホ毛 *ｱﾎ毛 *耳"},
    {KIND_HAIR, "*hair *ponytail *pigtail *twintail *braid *fringe *beard *forelock pony twin bang "
                "mane kami *髪 *髮 *发 *毛 *ツインテ *ﾂｲﾝﾃ *ポニ *ﾎﾟﾆ *おさげ *もみあげ"},
    {KIND_SLEEVE, "*sleeve sode *袖"},
    {KIND_COAT, "*coat *jacket robe suso *コート *ｺｰﾄ *裾 *すそ"},
    {KIND_SKIRT, "*skirt *dress *gown kilt *スカート *ｽｶｰﾄ *裙"},
    {KIND_CAPE, "*cloak *mantle *poncho cape *マント *ﾏﾝﾄ *クローク *ケープ"},
    {KIND_CLOTH,
     "*cloth *scarf *sash *veil *banner *muffler *apron *tabard flag hood *エプロン *ｴﾌﾟﾛﾝ "
     "*マフラー *フード"},
    {KIND_TAIL, "tail *tentacle shippo *尾 *しっぽ *シッポ"},
    {KIND_JIGGLE, "*jiggle *breast *belly *stomach *buttock bust butt fat *胸 *乳 *おっぱい"},
    {KIND_JELLY, "*jelly *slime *wobble *blob"},
    {KIND_SPRING, "spring coil"},
};

static const char trunk_stems[] =
    "root hip *pelvis *spine chest torso waist tummy abdomen body neck head skull cog *センター "
    "*上半身 *下半身 *首 *頭 *腰";

static const char limb_stems[] =
    "arm *shoulder *clavicle collar *collarbone *scapula *humerus *elbow *wrist hand *handslot "
    "palm *finger *thumb index *pinky *metacarpal leg *thigh *femur *knee shin calf *tibia *ankle "
    "foot feet *heel toe paw hoof claw wing *ribcage rib jaw chin mouth lip *tongue *teeth nose "
    "eye *eyelid lid brow *eyebrow cheek twist socket *weapon "
    "*腕 *肩 *ひじ *手 *指 *足 *ひざ *つま先 *目 *舌 *歯 *眉 *捩";

static const char control_stems[] = "ik fk pole target *control ctrl mch *ＩＫ";
static const char end_stems[] = "end tip leaf nub *先";

static const char *const prefixes[] = {"",      "l",     "r",    "left", "right", "up",
                                       "upper", "lower", "fore", "hind", "front", "back"};

static bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_small(char c) { return c >= 'a' && c <= 'z'; }
static bool is_letter(char c) { return is_capital(c) || is_small(c) || (unsigned char)c >= 0x80; }

// `small` is in lower case. The C library's comparison would depend on the locale.
static bool reads_as(const char *text, const char *small, size_t length) {
    for (size_t i = 0; i < length; i++)
        if ((is_capital(text[i]) ? text[i] - 'A' + 'a' : text[i]) != small[i]) return false;
    return true;
}

// "IKTarget" and "upperArm" are two words each.
static size_t word_length(const char *word) {
    size_t length = 1;
    while (is_letter(word[length]) && !(is_capital(word[length]) &&
                                        (is_small(word[length - 1]) || is_small(word[length + 1]))))
        length++;
    return length;
}

static bool word_is(const char *word, size_t length, const char *stem, size_t stem_length) {
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        size_t skipped = strlen(prefixes[i]), whole = skipped + stem_length;
        // A side's letter goes with long stems only: "rear" is no right ear.
        if (skipped == 1 && stem_length < 4) continue;
        bool plural = length == whole + 1 && (word[whole] == 's' || word[whole] == 'S');
        if ((length == whole || plural) && reads_as(word, prefixes[i], skipped) &&
            reads_as(word + skipped, stem, stem_length))
            return true;
    }
    return false;
}

static bool word_holds(const char *word, size_t length, const char *stem, size_t stem_length) {
    for (size_t at = 0; at + stem_length <= length; at++)
        if (reads_as(word + at, stem, stem_length)) return true;
    return false;
}

static bool word_fits(const char *word, size_t length, const char *stems) {
    for (const char *stem = stems; *stem; stem += strspn(stem, " ")) {
        size_t size = strcspn(stem, " ");
        if (*stem == '*' ? word_holds(word, length, stem + 1, size - 1)
                         : word_is(word, length, stem, size))
            return true;
        stem += size;
    }
    return false;
}

// A namespace, as in "Ponytail_rig:Spine", names the character and not the bone.
static bool name_fits(const char *name, const char *stems) {
    const char *colon = strrchr(name, ':');
    for (const char *word = colon && is_letter(colon[1]) ? colon + 1 : name; *word;) {
        size_t length = is_letter(*word) ? word_length(word) : 1;
        if (is_letter(*word) && word_fits(word, length, stems)) return true;
        word += length;
    }
    return false;
}

part_kind sinew_name_kind(const char *name) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (name_fits(name, kinds[i].stems)) return kinds[i].kind;
    return KIND_NONE;
}

bone_naming sinew_name_role(const char *name) {
    if (name_fits(name, control_stems)) return NAMED_CONTROL;
    if (sinew_name_kind(name) != KIND_NONE) return NAMED_SOFT;
    if (name_fits(name, limb_stems)) return NAMED_LIMB;
    return name_fits(name, trunk_stems) ? NAMED_TRUNK : NAMED_NOTHING;
}

bool sinew_name_marks_end(const char *name) { return name_fits(name, end_stems); }
