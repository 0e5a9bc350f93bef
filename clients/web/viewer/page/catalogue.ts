// What `describe` says of the settings, applied to a document. The viewer has no list of its own.
import type { PhysicsDocument, Settings } from "../../src/index.js";
import type { Setting } from "./control.js";
import { readKey, SHELF, writeKey } from "./document.js";
import { groupOf } from "./subjects.js";

export interface Description {
  settings: Setting[];
  presets: { name: string; values: Settings }[];
}

const FALLBACK_SIZE = 0.1;

/** A new shape takes the place and the size of the old. */
function sizesLike({ center, a, b, radius, half_extents: extents }: Settings): Settings {
  const size = Number(radius ?? (extents as number[] | undefined)?.[0] ?? FALLBACK_SIZE);
  const ends = a && b ? ([a, b] as number[][]) : undefined;
  const middle =
    ends?.[0].map((at, axis) => (at + ends[1][axis]) / 2) ?? (center as number[] | undefined);
  const [x, y, z] = middle ?? [0, 0, 0];
  return {
    center: middle,
    a: [x, y - size, z],
    b: [x, y + size, z],
    radius: size,
    half_extents: [size, size, size],
  };
}

export class Catalogue {
  readonly #description: Description;

  constructor(description: Description) {
    this.#description = description;
  }

  settingsOf(section: string): Setting[] {
    return this.#description.settings.filter((setting) => setting.section === section);
  }

  /** An item's own value, or else its group's, its preset's or the default. */
  valueOf(physics: PhysicsDocument, item: Settings, section: string, key: string): unknown {
    const group = groupOf(physics, item) ?? {};
    const named = item.preset ?? group.preset;
    const preset = this.#description.presets.find(({ name }) => name === named)?.values ?? {};
    const given = readKey(item, key) ?? readKey(group, key) ?? readKey(preset, key) ?? preset[key];
    return given ?? this.settingsOf(section).find((setting) => setting.key === key)?.default;
  }

  applies(physics: PhysicsDocument, { section, applies }: Setting, item: Settings): boolean {
    if (!applies) return true;
    const kind = this.valueOf(physics, item, section, section === "chain" ? "motion" : "shape");
    return applies.some((accepted) => accepted === kind);
  }

  /** Another motion or shape refuses the keys of the last, so they wait on the item's shelf. */
  reshelve(physics: PhysicsDocument, item: Settings, section: string, before: Settings): void {
    const shelf = { ...(item[SHELF] as Settings | undefined) };
    const isReshaped = section !== "chain" && item.shape !== before.shape;
    const sizes = isReshaped ? sizesLike(before) : {};
    for (const setting of this.settingsOf(section)) {
      const { key } = setting;
      const own = readKey(item, key);
      if (!this.applies(physics, setting, item)) {
        if (own !== undefined) shelf[key] = own;
        writeKey(item, key, undefined);
      } else if (own === undefined) {
        const isNewToIt = !this.applies(physics, setting, before);
        writeKey(item, key, shelf[key] ?? (isNewToIt ? sizes[key] : undefined));
        delete shelf[key];
      }
    }
    writeKey(item, SHELF, Object.keys(shelf).length > 0 ? shelf : undefined);
  }
}
