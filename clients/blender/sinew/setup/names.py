"""What a bone's name says about it."""

from __future__ import annotations

import re

# A stem with a * may be part of a word. The first preset that fits wins, so a "hair_ribbon" is a
# ribbon and a "ponytail" is hair.
_SOFT = {
    "ACCESSORY": "*ribbon *earring *pendant *necklace *tassel *strap *pouch bag bell bow chain "
    "cord rope *リボン",
    "ANTENNA": "*antenna *ahoge *cowlick *whisker *feather *アホ毛",
    "HAIR": "*hair *ponytail *pigtail *twintail *braid *fringe *beard bang mane *髪",
    "CLOTH": "*skirt *dress *coat *cloak *cloth *scarf *sleeve *apron *sash *veil cape robe flag "
    "*スカート *マント *袖",
    "TAIL": "tail *tentacle *尻尾 *しっぽ",
    "JIGGLE": "*jiggle *breast *belly bust butt *胸",
    "JELLY": "*jelly *slime *wobble",
    "SPRING": "ear spring coil *耳",
}
_CONTROL = "ik fk pole target *control ctrl mch org vis"
_BODY = (
    "root hip *pelvis *spine chest torso waist body neck head jaw *tongue *teeth nose lip chin "
    "cheek brow lid eye *eyelid *eyebrow *forehead temple *shoulder *clavicle *scapula arm "
    "*forearm *upperarm *lowerarm elbow wrist hand palm *finger thumb index middle ring pinky "
    "little leg *upleg *upperleg *lowerleg thigh knee shin calf ankle foot heel toe ball paw hoof "
    "wing twist *腕 *肩 *手 *指 *足 *首 *頭 *半身"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+")
_NUMBERING = re.compile(r"[._ -]?\d+(?=([._ -][LRlr])?$)")


def _fits(name: str, stems: str) -> bool:
    # A namespace, as in "Ponytail_rig:Spine", names the character and not the bone.
    words = [word.lower() for word in _WORD.findall(name.rpartition(":")[2])]
    return any(
        stem[1:] in word if stem[0] == "*" else word in (stem, stem + "s")
        for stem in stems.split()
        for word in words
    )


def preset(name: str) -> str:
    return next((key for key, stems in _SOFT.items() if _fits(name, stems)), "NONE")


def is_soft(name: str) -> bool:
    return preset(name) != "NONE" and not _fits(name, _CONTROL)


def is_unknown(name: str) -> bool:
    return preset(name) == "NONE" and not _fits(name, f"{_CONTROL} {_BODY}")


def marks_an_end(name: str) -> bool:
    """Exporters add such a bone only to give its parent a length."""
    return _fits(name, "end leaf nub *先")


def without_number(name: str) -> str:
    """`tail.001` gives `tail`, and `ear_01.L` gives `ear.L`."""
    return _NUMBERING.sub("", name) or name
