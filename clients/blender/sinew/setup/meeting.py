"""Which of the armature's colliders a group or a chain meets."""

from __future__ import annotations

from typing import Any

from ..settings import name_lists, tuning


def names_of(collider: Any) -> list[str]:
    return [collider.name, *name_lists.split(collider.groups)]


def met_by(tuned: Any) -> list[Any]:
    if not tuning.value_of(tuned, "collide"):
        return []
    wanted = set(name_lists.split(tuning.value_of(tuned, "colliders")))
    colliders = tuned.id_data.sinew.colliders
    return [each for each in colliders if not wanted or wanted.intersection(names_of(each))]


def sets_of(settings: Any) -> dict[str, set[str]]:
    """The names of each set's colliders."""
    sets: dict[str, set[str]] = {}
    for collider in settings.colliders:
        for name in names_of(collider)[1:]:
            sets.setdefault(name, set()).add(collider.name)
    return sets


def choose(tuned: Any, names: set[str], meets: bool) -> None:
    """For a group, also in the chains that have lists of their own."""
    chains = [] if hasattr(tuned, "group") else tuning.chains_in(tuned)
    own = [c for c in chains if tuning.has_own(c, "colliders") or tuning.has_own(c, "collide")]
    lists = [(each, {collider.name for collider in met_by(each)}) for each in (tuned, *own)]
    for each, met in lists:
        wanted = met | names if meets else met - names
        each.collide = bool(wanted)
        each.colliders = name_lists.join(_shortest(each.id_data.sinew, wanted))


def _shortest(settings: Any, wanted: set[str]) -> list[str]:
    """By sets where it can, so that a collider which joins one is met too. None stands for all."""
    if wanted >= set(settings.colliders.keys()):
        return []
    names, left = [], set(wanted)
    for name, members in sorted(sets_of(settings).items(), key=lambda pair: -len(pair[1])):
        if members <= wanted and members & left:
            names.append(name)
            left -= members
    return names + sorted(left)


def meet_new_collider(collider: Any) -> None:
    """A group lists its colliders, but one that is added by hand is meant to be felt."""
    settings = collider.id_data.sinew
    for tuned in (*settings.groups, *(chain for chain in settings.chains if chain.group)):
        listed = name_lists.split(tuned.colliders)
        if listed and not set(listed).intersection(names_of(collider)):
            tuned.colliders = name_lists.join([*listed, collider.name])
