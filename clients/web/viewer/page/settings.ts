// The panel that edits the physics document. It knows no setting: `describe` lists them.
import type { PhysicsDocument, Settings } from "../../src/index.js";
import { type Control, makeControl, type Setting } from "./control.js";
import { readKey, writeKey } from "./document.js";
import { notify } from "./notices.js";
import { byId, element } from "./shared.js";

export interface Description {
  settings: Setting[];
  presets: { name: string; values: Settings }[];
}

/** The part of the document that the panel shows: one item, or all of a list. */
interface Subject {
  label: string;
  section: string;
  list?: "chains" | "links" | "colliders";
  index?: number;
}

const LISTS = { chain: "chains", link: "links", collider: "colliders" } as const;
const GEOMETRY_TYPES = ["floats", "indices"];

function subjectsOf(physics: PhysicsDocument): Subject[] {
  const items = Object.entries(LISTS).flatMap(([section, list]) =>
    (physics[list] ?? []).map((item: Settings, index) => {
      const name = [item.name, item.start, item.bone].find((word) => typeof word === "string");
      const label = `${section[0].toUpperCase()}${section.slice(1)} ${name ?? index + 1}`;
      return { label, section, list, index };
    }),
  );
  const all: Subject = { label: "All chains", section: "chain", list: "chains" };
  const rig: Subject = { label: "Rig: solver, gravity, wind", section: "rig" };
  return physics.chains?.length ? [all, rig, ...items] : [rig, ...items];
}

function itemsOf(physics: PhysicsDocument, { list, index }: Subject): Settings[] {
  const items: Settings[] = list ? (physics[list] ?? []) : [physics];
  return index === undefined ? items : items.slice(index, index + 1);
}

export class SettingsPanel {
  /** As the daemon last accepted it. */
  physics: PhysicsDocument = {};

  readonly #apply: (physics: PhysicsDocument) => Promise<void>;
  readonly #chooser = byId("subject", HTMLSelectElement);
  readonly #adder = byId("add-chain", HTMLSelectElement);
  #description: Description = { settings: [], presets: [] };
  #draft: PhysicsDocument = {};
  #sending = false;
  #controls = new Map<Setting, Control>();

  constructor(apply: (physics: PhysicsDocument) => Promise<void>) {
    this.#apply = apply;
    this.#chooser.addEventListener("change", () => this.#show());
    this.#adder.addEventListener("change", () => this.#addChain(this.#adder.value));
    byId("remove", HTMLElement).addEventListener("click", () => this.#removeSubject());
  }

  describe(description: Description): void {
    this.#description = description;
    this.#show();
  }

  load(physics: PhysicsDocument, bones: string[]): void {
    this.physics = this.#draft = physics;
    const options = bones.map((name) => new Option(name, name));
    this.#adder.replaceChildren(new Option("Add a chain from a bone…", ""), ...options);
    this.#chooser.replaceChildren();
    this.#show();
  }

  /** Takes a whole document, if the daemon does. */
  propose(physics: PhysicsDocument): void {
    this.#draft = physics;
    this.#show();
    if (!this.#sending) void this.#send();
  }

  /** One update at a time, and then only the newest: a slider gives more than a large rig takes. */
  async #send(): Promise<void> {
    this.#sending = true;
    while (this.#draft !== this.physics) {
      const [sent, before] = [this.#draft, this.physics];
      try {
        await this.#apply(sent);
        if (this.physics === before) this.physics = sent;
        notify("settings");
      } catch (error) {
        notify("settings", error);
        if (this.#draft === sent) this.#draft = this.physics;
        this.#show();
      }
    }
    this.#sending = false;
  }

  get #subject(): Subject {
    const subjects = subjectsOf(this.#draft);
    return subjects[this.#chooser.selectedIndex] ?? subjects[0];
  }

  #edit(change: (physics: PhysicsDocument) => void): void {
    const physics = structuredClone(this.#draft);
    change(physics);
    this.propose(physics);
  }

  #addChain(start: string): void {
    this.#adder.selectedIndex = 0;
    this.#edit((physics) => (physics.chains ??= []).push({ start }));
  }

  #removeSubject(): void {
    const { list, index } = this.#subject;
    if (list && index !== undefined) this.#edit((physics) => physics[list]?.splice(index, 1));
  }

  #valueOf(item: Settings, section: string, key: string): unknown {
    const { settings, presets } = this.#description;
    const groups = (this.#draft.groups ?? {}) as Record<string, Settings | undefined>;
    const group = (typeof item.group === "string" ? groups[item.group] : undefined) ?? {};
    const preset = presets.find(({ name }) => name === (item.preset ?? group.preset))?.values ?? {};
    const setting = settings.find((other) => other.section === section && other.key === key);
    const given = readKey(item, key) ?? readKey(group, key);
    return given ?? readKey(preset, key) ?? preset[key] ?? setting?.default;
  }

  #applies({ section, applies }: Setting, item: Settings): boolean {
    const kind = this.#valueOf(item, section, section === "chain" ? "motion" : "shape");
    return applies?.some((accepted) => accepted === kind) ?? true;
  }

  #set(setting: Setting, value: unknown): void {
    const subject = this.#subject;
    const related = this.#description.settings.filter(({ section }) => section === subject.section);
    this.#edit((physics) => {
      for (const item of itemsOf(physics, subject)) {
        if (this.#applies(setting, item)) writeKey(item, setting.key, value);
        // Another motion or shape refuses the keys of the last.
        for (const other of related) {
          if (!this.#applies(other, item)) writeKey(item, other.key, undefined);
        }
      }
    });
  }

  /** Each setting, with the items that it applies to. */
  #shownSettings(subject: Subject): Map<Setting, Settings[]> {
    const items = itemsOf(this.#draft, subject);
    const shown = new Map<Setting, Settings[]>();
    for (const setting of this.#description.settings) {
      if (setting.section !== subject.section || GEOMETRY_TYPES.includes(setting.type)) continue;
      if (setting.key === "version") continue;
      const namesOne = subject.index === undefined && setting.type.startsWith("name");
      const having = items.filter((candidate) => this.#applies(setting, candidate));
      if (having.length > 0 && !namesOne) shown.set(setting, having);
    }
    return shown;
  }

  #show(): void {
    const labels = subjectsOf(this.#draft).map(({ label }) => label);
    const { options, selectedIndex } = this.#chooser;
    if (
      labels.length !== options.length ||
      labels.some((label, at) => label !== options[at].value)
    ) {
      this.#chooser.replaceChildren(...labels.map((label) => new Option(label, label)));
      this.#chooser.selectedIndex = Math.max(0, Math.min(selectedIndex, labels.length - 1));
    }
    const subject = this.#subject;
    byId("remove", HTMLElement).hidden = subject.index === undefined;
    const shown = this.#shownSettings(subject);
    const settings = [...shown.keys()];
    // A slider that is being dragged must not be replaced.
    if (shown.size !== this.#controls.size || !settings.every((one) => this.#controls.has(one))) {
      this.#buildControls(settings);
    }
    for (const [setting, items] of shown) {
      const values = items.map((item) => this.#valueOf(item, setting.section, setting.key));
      const own = items.some((item) => readKey(item, setting.key) !== undefined);
      this.#controls.get(setting)?.show(values, own);
    }
  }

  #buildControls(settings: Setting[]): void {
    const groups = new Map<string, HTMLElement[]>([["", []]]);
    this.#controls.clear();
    for (const setting of settings) {
      const control = makeControl(setting, (value) => this.#set(setting, value));
      const group = setting.key.split(".").slice(0, -1).join(".");
      groups.set(group, [...(groups.get(group) ?? [element("h2", {}, group)]), control.row]);
      this.#controls.set(setting, control);
    }
    byId("settings", HTMLElement).replaceChildren(...[...groups.values()].flat());
  }
}
