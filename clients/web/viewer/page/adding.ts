// The menus that add a chain, a collider or a link. Set-up fits the last two to the skin.
import type { PhysicsDocument, Settings } from "../../src/index.js";
import { withoutShelves } from "./document.js";
import { notify } from "./notices.js";
import { colliderLists } from "./references.js";
import type { SettingsPanel } from "./settings.js";
import { byId } from "./shared.js";
import { type List, nameOf, partsOf, subjectsOf } from "./subjects.js";
import type { Subject } from "./subjects.js";
import type { Workpiece } from "./workpiece.js";

const NOTHING_ELSE = { chains: false, links: false, colliders: false, springs: "keep" };
// Of the character's height, for a bone that carries no skin.
const PLAIN_RADIUS = 0.05;

async function fit(
  piece: Workpiece,
  physics: PhysicsDocument,
  options: Settings,
): Promise<PhysicsDocument> {
  return (await piece.setUp(withoutShelves(physics), { ...NOTHING_ELSE, ...options })).physics;
}

/** Every chain meets it, whatever list it had. */
async function addCollider(
  piece: Workpiece,
  physics: PhysicsDocument,
  bone: string,
): Promise<void> {
  const colliders = (physics.colliders ??= []);
  const { colliders: fitted = [] } = await fit(piece, { chains: [] }, { collider_bones: [bone] });
  const { bounds } = piece.character;
  const radius = Number(
    ((PLAIN_RADIUS * (bounds.max.y - bounds.min.y)) / piece.scaleOf(bone)).toPrecision(2),
  );
  const taken = new Set(colliders.flatMap(({ name, groups }) => [name, groups].flat()));
  let name = bone;
  for (let number = 2; taken.has(name); number++) name = `${bone}_${number}`;
  const collider = { ...(fitted.at(0) ?? { shape: "sphere", bone, radius }), name };
  Reflect.deleteProperty(collider, "groups");
  colliders.push(collider);
  for (const one of colliderLists(physics)) (one.colliders as string[]).push(name);
}

/** Set-up puts a group's chains in order. One chain joins the link that is on show. */
async function addLink(
  piece: Workpiece,
  physics: PhysicsDocument,
  chosen: Subject,
  shown: Subject,
): Promise<void> {
  const {
    holders: [other],
    heirs,
  } = partsOf(physics, chosen);
  const [own] = partsOf(physics, shown).holders;
  if (chosen.group !== undefined) {
    physics.links = (
      await fit(piece, physics, { link_bones: [heirs.map(({ start }) => start)] })
    ).links;
  } else if (Array.isArray(own.chains) && shown.section === "link") {
    own.chains.push(nameOf(other));
  } else {
    (physics.links ??= []).push({ chains: [nameOf(own), nameOf(other)] });
  }
}

export class AddMenus {
  readonly #panel: SettingsPanel;
  readonly #links = byId("add-link", HTMLSelectElement);
  #piece!: Workpiece;

  constructor(panel: SettingsPanel) {
    this.#panel = panel;
    this.#wire(
      "add-chain",
      "chains",
      (physics, start) => void (physics.chains ??= []).push({ start }),
    );
    this.#wire("add-collider", "colliders", (physics, bone) =>
      addCollider(this.#piece, physics, bone),
    );
    this.#wire("add-link", "links", async (physics, path) => {
      const chosen = subjectsOf(physics).find((subject) => subject.path === path);
      if (chosen) await addLink(this.#piece, physics, chosen, panel.subject);
    });
    byId("subject", HTMLElement).addEventListener("change", () => this.show());
  }

  attach(piece: Workpiece): void {
    this.#piece = piece;
    for (const id of ["add-chain", "add-collider"]) {
      const menu = byId(id, HTMLSelectElement);
      menu.replaceChildren(
        menu.options[0],
        ...[...piece.parents.keys()].slice(1).map((bone) => new Option(bone, bone)),
      );
    }
  }

  show(): void {
    const { path, item } = this.#panel.subject;
    const takesChain = item?.list === "chains" || item?.list === "links";
    const options = subjectsOf(this.#piece.editor.draft).flatMap((other) => {
      if (other.group !== undefined) return new Option(`${other.label}, as one cloth`, other.path);
      const isOffered = takesChain && other.item?.list === "chains" && other.path !== path;
      return isOffered ? new Option(`This and ${other.label}`, other.path) : [];
    });
    const hint = Object.assign(new Option("Choose a chain above, to link another to it"), {
      disabled: true,
    });
    this.#links.replaceChildren(this.#links.options[0], ...options, ...(takesChain ? [] : [hint]));
  }

  /** What was added is selected. */
  #wire(
    id: string,
    list: List,
    add: (physics: PhysicsDocument, choice: string) => void | Promise<void>,
  ): void {
    const menu = byId(id, HTMLSelectElement);
    const run = async (choice: string): Promise<void> => {
      const { editor } = this.#piece;
      const old = new Set(editor.draft[list]?.map((item) => JSON.stringify(item)));
      if (!(await editor.edit((physics) => add(physics, choice)))) return;
      const index = editor.draft[list]?.findLastIndex((item) => !old.has(JSON.stringify(item)));
      this.#panel.select(`${list}[${index}]`);
      this.show();
    };
    menu.addEventListener("change", () => {
      run(menu.value).catch((error) => notify("settings", error));
      menu.selectedIndex = 0;
    });
  }
}
