// The panel that shows one part of the physics document, and edits it.
import type { PhysicsDocument, Settings } from "../../src/index.js";
import type { Catalogue } from "./catalogue.js";
import { type Control, makeControl, type Setting } from "./control.js";
import { readKey, writeKey } from "./document.js";
import type { Editor } from "./editor.js";
import { followNames, type Parents } from "./references.js";
import { byId, element } from "./shared.js";
import { groupOf, partsOf, type Subject, subjectsOf } from "./subjects.js";

const GEOMETRY_TYPES = ["floats", "indices"];

export class SettingsPanel {
  readonly #catalogue: Catalogue;
  readonly #chooser = byId("subject", HTMLSelectElement);
  readonly #controls = new Map<Setting, Control>();
  #editor!: Editor;
  #parents: Parents = new Map();
  #path = "";

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
    this.#chooser.addEventListener("change", () => this.select(this.#chooser.value));
    byId("remove", HTMLElement).addEventListener("click", () => this.#remove(this.subject));
  }

  get subject(): Subject {
    const subjects = subjectsOf(this.#editor.draft);
    return subjects.find(({ path }) => path === this.#path) ?? subjects[0];
  }

  attach(editor: Editor, parents: Parents): void {
    [this.#editor, this.#parents, this.#path] = [editor, parents, ""];
  }

  select(path: string): void {
    this.#path = path;
    this.show();
  }

  show(): void {
    const { draft, canUndo, canRedo } = this.#editor;
    const { subject } = this;
    this.#chooser.replaceChildren(
      ...subjectsOf(draft).map(({ label, path }) => new Option(label, path)),
    );
    this.#chooser.value = subject.path;
    byId("remove", HTMLElement).hidden = (subject.item ?? subject.group) === undefined;
    byId("undo", HTMLButtonElement).disabled = !canUndo;
    byId("redo", HTMLButtonElement).disabled = !canRedo;

    const shown = this.#shownSettings(subject);
    const settings = [...shown.keys()];
    // A slider that is being dragged must not be replaced.
    if (shown.size !== this.#controls.size || !settings.every((one) => this.#controls.has(one))) {
      this.#buildControls(settings);
    }
    const { holders } = partsOf(draft, subject);
    for (const [setting, items] of shown) {
      const { section, key } = setting;
      const values = items.map((item) => this.#catalogue.valueOf(draft, item, section, key));
      const own = [...holders, ...items].some((item) => readKey(item, key) !== undefined);
      this.#controls.get(setting)?.show(values, own);
    }
  }

  /** Each setting, with the items whose values it shows. */
  #shownSettings(subject: Subject): Map<Setting, Settings[]> {
    const { draft } = this.#editor;
    const { holders, heirs } = partsOf(draft, subject);
    const groups = new Set(heirs.map((chain) => groupOf(draft, chain)));
    const items = [...holders.filter((holder) => !groups.has(holder)), ...heirs];
    const shown = new Map<Setting, Settings[]>();
    for (const setting of this.#catalogue.settingsOf(subject.section)) {
      if (GEOMETRY_TYPES.includes(setting.type) || (setting.own && !subject.item)) continue;
      const having = items.filter((item) => this.#catalogue.applies(draft, setting, item));
      if (having.length > 0) shown.set(setting, having);
    }
    return shown;
  }

  #buildControls(settings: Setting[]): void {
    const groups = new Map<string, HTMLElement[]>([["", []]]);
    this.#controls.clear();
    for (const setting of settings) {
      const control = makeControl(setting, (value, isDragged) =>
        this.#set(setting, value, isDragged),
      );
      const group = setting.key.split(".").slice(0, -1).join(".");
      groups.set(group, [...(groups.get(group) ?? [element("h2", {}, group)]), control.row]);
      this.#controls.set(setting, control);
    }
    byId("settings", HTMLElement).replaceChildren(...[...groups.values()].flat());
  }

  #set(setting: Setting, value: unknown, isDragged = false): void {
    const [subject, catalogue, { key, type }] = [this.subject, this.#catalogue, setting];
    const change = (physics: PhysicsDocument): void => {
      const before = structuredClone(physics);
      const { holders, heirs } = partsOf(physics, subject);
      if (key === "group" && typeof value === "string")
        physics.groups = { [value]: {}, ...physics.groups };
      // A chain's own value would hide its group's.
      for (const heir of heirs) writeKey(heir, key, undefined);
      for (const item of [...holders, ...heirs]) {
        const old = { ...item };
        const takesIt = holders.includes(item) && catalogue.applies(physics, setting, item);
        if (takesIt) writeKey(item, key, value);
        if (type === "choice" || key === "group")
          catalogue.reshelve(physics, item, subject.section, old);
      }
      if (type.startsWith("name")) followNames(before, physics, this.#parents);
    };
    void this.#editor.edit(change, isDragged ? `${subject.path} ${key}` : "");
  }

  /** A group goes with its chains. */
  #remove({ item, group }: Subject): void {
    this.#path = "";
    void this.#editor.edit((physics) => {
      const before = structuredClone(physics);
      if (item) physics[item.list]?.splice(item.index, 1);
      if (group !== undefined) {
        physics.chains = physics.chains?.filter((chain) => chain.group !== group) ?? [];
        delete physics.groups?.[group];
      }
      followNames(before, physics, this.#parents);
    });
  }
}
