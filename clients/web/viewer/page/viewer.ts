// The page's state: a character that it either drives, or lends to a rig that it watches.
import type { AnimationClip } from "three";

import type { Found, PhysicsDocument } from "../../src/index.js";
import { AddMenus } from "./adding.js";
import { boneLines } from "./bones.js";
import type { Catalogue } from "./catalogue.js";
import type { Character } from "./character.js";
import { saveDocument } from "./document.js";
import { Dragging } from "./drag.js";
import type { EditorHost } from "./editor.js";
import { stemOf } from "./files.js";
import { notify, showNotes } from "./notices.js";
import { type NamedRig, RigList } from "./rigs.js";
import { SettingsPanel } from "./settings.js";
import { byId, drawOverlay, drawSkeleton, type Layer, LAYERS, layerSwitches } from "./shared.js";
import { Stage } from "./stage.js";
import { showStatus } from "./status.js";
import { explain } from "./subjects.js";
import { Watcher } from "./watcher.js";
import { type Solvers, Workpiece } from "./workpiece.js";

const ALL_LAYERS = Object.keys(LAYERS) as Layer[];
const NO_OVERLAY = new Set<Layer>(["character"]);
const STATUS_MS = 200;
// A tab that got no frames should not make up for them.
const LONGEST_FRAME_SECONDS = 0.1;
const UNDRAWN_AFTER_MS = 500;
const UNDRAWN_FRAME_MS = 33;

const chainsIn = ({ chains: { length } = [] }: PhysicsDocument): string =>
  `${length} chain${length === 1 ? "" : "s"}`;

/** A hidden tab gets no frames and few timers, but a worker's timer goes on. */
function startTicker(tick: () => void): void {
  const script = new Blob([`setInterval(() => postMessage(0), ${UNDRAWN_FRAME_MS})`]);
  new Worker(URL.createObjectURL(script)).onmessage = tick;
}

export class Viewer {
  readonly stage = new Stage();
  piece?: Workpiece;
  readonly #solvers: Solvers;
  readonly #panel: SettingsPanel;
  readonly #menus: AddMenus;
  readonly #rigs?: RigList;
  readonly #dragging = new Dragging(this.stage, () => (this.#watcher ? undefined : this.piece));
  readonly #layers = new Set(ALL_LAYERS.filter((layer) => layer !== "skeleton"));
  readonly #overlaySwitch = byId("debug", HTMLInputElement);
  readonly #clipMenu = byId("clip", HTMLSelectElement);
  readonly #physicsSwitch = byId("physics", HTMLInputElement);
  #clips: AnimationClip[] = [];
  #watcher?: Watcher;
  #paused = false;
  #advancedMs = 0;
  #drawnMs = 0;

  constructor(solvers: Solvers, catalogue: Catalogue) {
    const { daemon } = (this.#solvers = solvers);
    this.#panel = new SettingsPanel(catalogue);
    this.#menus = new AddMenus(this.#panel);
    this.#rigs = daemon && new RigList(daemon, (rig) => this.#watch(rig));
    document.body.classList.toggle("served", daemon !== undefined);
    const key = byId("layers", HTMLFieldSetElement);
    key.append(...layerSwitches(ALL_LAYERS, this.#layers));
    this.#overlaySwitch.addEventListener(
      "change",
      () => (key.disabled = !this.#overlaySwitch.checked),
    );
    this.#clipMenu.addEventListener("change", () => this.#play());
    this.#wireActions();
    addEventListener("beforeunload", (event) => {
      // The server's next run may have another port, and so another store.
      const { isUnsaved = false, isStored = true } = this.piece?.editor ?? {};
      if (isUnsaved && (daemon || !isStored)) event.preventDefault();
    });
    setInterval(
      () => showStatus(this.#overlaySwitch.checked, daemon, this.piece, this.#watcher),
      STATUS_MS,
    );
    if (daemon) startTicker(() => this.#tick());
    this.stage.renderer.setAnimationLoop(() => this.#draw());
  }

  /** Asks, if leaving the character would lose its tuning. */
  mayLeave(): boolean {
    const { isUnsaved = false, isStored = true } = this.piece?.editor ?? {};
    return !isUnsaved || isStored || confirm("Your changes are not saved. Open another character?");
  }

  /** Resolves with what the user should know. */
  async open(
    character: Character,
    given: PhysicsDocument | undefined,
    isDropped: boolean,
  ): Promise<string[]> {
    const [old, notes] = [this.piece, [] as string[]];
    if (old?.editor.isUnsaved && old.editor.isStored) {
      notes.push(
        `Your changes to ${old.character.asset.files[0].name} return when you open it again.`,
      );
    }
    old?.dispose();
    const piece = (this.piece = new Workpiece(character, this.#solvers, (refusal) =>
      this.#showEdit(refusal),
    ));
    this.#panel.attach(piece.editor, piece.parents);
    this.#menus.attach(piece);
    this.#clips = [];
    showNotes([]);
    this.#watch(undefined);
    const setUp = async (): Promise<PhysicsDocument> => {
      const found = await piece
        .setUp()
        .catch((error: Error): Found => ({ physics: {}, notes: [error.message] }));
      const count = found.physics.chains?.length ?? 0;
      notes.push(count > 0 ? `Set up, with ${chainsIn(found.physics)}.` : found.notes.join("\n"));
      showNotes(found.notes);
      return found.physics;
    };
    const isResumed = await piece.editor.open(setUp, given, isDropped);
    if (isResumed) notes.push("Your last tuning of it is back. Undo goes on from there.");
    byId("title", HTMLElement).textContent = character.asset.files[0].name;
    document.body.classList.add("loaded");
    return notes;
  }

  async load(physics: PhysicsDocument, name: string): Promise<string> {
    const editor = this.piece?.editor;
    if (!editor) return "Drop the document with its character, or after it.";
    await editor.load(physics);
    if (editor.needsRepair) return "";
    return `${name} is in force, with ${chainsIn(physics)}. Undo brings back the last document.`;
  }

  /** Beside the character's own clips. */
  offerClips(others: AnimationClip[], playsLast: boolean): void {
    const clips = (this.#clips = [...(this.piece?.character.clips ?? []), ...others]);
    this.#clipMenu.replaceChildren(
      ...clips.map(({ name }) => new Option(name)),
      new Option("Rest pose"),
    );
    const lively = clips.findIndex(({ name }) => /walk|run/i.test(name));
    this.#clipMenu.selectedIndex = playsLast ? clips.length - 1 : Math.max(lively, 0);
    this.#pause(false);
    this.#play();
  }

  #showEdit: EditorHost["changed"] = (refusal) => {
    const { text = "", culprit } = refusal ? explain(refusal.error.message, refusal.physics) : {};
    const needsRepair = this.piece?.editor.needsRepair;
    const advice = needsRepair
      ? "\nThis document is refused until it is corrected. Undo drops it."
      : "";
    notify("settings", text && new Error(text + advice));
    if (needsRepair && culprit) this.#panel.select(culprit.path);
    else this.#panel.show();
    this.#menus.show();
  };

  async #save({ editor, character }: Workpiece): Promise<void> {
    // A value that is being typed counts once its field is left.
    (document.activeElement as HTMLElement | null)?.blur();
    saveDocument(`${stemOf(character.asset.files[0])}.sinew.json`, await editor.save());
    if (editor.needsRepair)
      notify("file", "Saved the last document that was accepted, not the one on show.");
  }

  #wireActions(): void {
    const actions: Record<string, (piece: Workpiece) => unknown> = {
      save: (piece) => this.#save(piece),
      undo: ({ editor }) => editor.undo(),
      redo: ({ editor }) => editor.redo(),
      "set-up": async (piece) => {
        const { physics, notes } = await piece.setUp();
        await piece.editor.load(physics, false);
        notify("file", `Set up anew, with ${chainsIn(physics)}.`);
        showNotes(notes);
      },
      kick: (piece) => piece.kick(),
      reset: (piece) => {
        this.stage.centre();
        piece.reset();
      },
      pause: () => this.#pause(!this.#paused),
    };
    const run = (id: string): void => {
      Promise.resolve(this.piece && actions[id](this.piece)).catch((error) =>
        notify("file", error),
      );
    };
    for (const id of Object.keys(actions))
      byId(id, HTMLElement).addEventListener("click", () => run(id));
    addEventListener("keydown", (event) => {
      const keys: Record<string, string | undefined> = {
        s: "save",
        y: "redo",
        z: event.shiftKey ? "redo" : "undo",
      };
      const id = (event.ctrlKey || event.metaKey) && keys[event.key.toLowerCase()];
      const isTyping = (event.target as HTMLElement).dataset?.typing !== undefined;
      if (!id || (isTyping && id !== "save")) return;
      event.preventDefault();
      run(id);
    });
  }

  #pause(paused: boolean): void {
    this.#paused = paused;
    byId("pause", HTMLElement).textContent = paused ? "Play" : "Pause";
  }

  #play(): void {
    this.piece?.character.play(
      this.#watcher ? undefined : this.#clips[this.#clipMenu.selectedIndex],
    );
    this.piece?.reset();
  }

  /** Without a rig, the page drives its own. */
  #watch(rig: NamedRig | undefined): void {
    const [piece, { daemon }] = [this.piece, this.#solvers];
    if (!piece) return;
    const { character } = piece;
    this.#watcher?.follower.dispose();
    piece.suspend();
    this.stage.put(character.root);
    this.stage.frame(character.bounds, character.facesBack);
    this.#watcher = rig && daemon && new Watcher(daemon, rig, character.root, this.stage);
    this.#rigs?.show(piece.name, rig);
    for (const id of ["driving", "tuning"]) byId(id, HTMLFieldSetElement).disabled = !!rig;
    byId("save", HTMLButtonElement).disabled = false;
    byId("upright", HTMLElement).hidden = !rig;
    this.#play();
  }

  #tick(): void {
    this.#rigs?.poll();
    const isUndrawn = performance.now() - this.#drawnMs > UNDRAWN_AFTER_MS;
    if (isUndrawn && this.#rigs?.isOwnWatched) this.#advance();
  }

  #advance(): void {
    const now = performance.now();
    const seconds = Math.min((now - this.#advancedMs) / 1000, LONGEST_FRAME_SECONDS);
    this.#advancedMs = now;
    if (this.#watcher) return this.#watcher.update();
    this.piece?.character.advance(this.#paused ? 0 : seconds);
    const isFrozen = this.#paused && !this.#dragging.isPulling;
    this.piece?.update(isFrozen ? 0 : seconds, this.#physicsSwitch.checked);
  }

  #draw(): void {
    const [piece, watcher, withOverlay] = [this.piece, this.#watcher, this.#overlaySwitch.checked];
    if (!piece) return;
    const { root, meshes } = piece.character;
    const shown = withOverlay ? this.#layers : NO_OVERLAY;
    root.visible = shown.has("character");
    this.#advance();
    const pen = this.stage.render();
    if (
      shown.has("skeleton") ||
      meshes.length === 0 ||
      (watcher && (watcher.bare || withOverlay))
    ) {
      drawSkeleton(pen(), boneLines(watcher?.follower.root ?? root));
    }
    const seen = withOverlay ? piece.inspect() : undefined;
    if (seen) drawOverlay(pen(seen.origin), seen.inspection, shown);
    this.#drawnMs = performance.now();
  }
}
