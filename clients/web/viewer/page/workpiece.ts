// A character with its document and its simulation. That runs in the page; with a daemon, a named
// twin there gets the same input, for others to watch.
import { type Object3D, Vector3 } from "three";

import {
  type Found,
  type PhysicsDocument,
  type Settings,
  type SinewClient,
  SinewRig,
  type Vector,
} from "../../src/index.js";
import type { Character } from "./character.js";
import { Editor, type EditorHost } from "./editor.js";
import { stemOf } from "./files.js";
import { notify } from "./notices.js";
import type { Parents } from "./references.js";
import { type Inspection, type InspectResult, readInspection } from "./shared.js";

export interface Solvers {
  page: SinewClient;
  daemon?: SinewClient;
  tabId: string;
}

const MOST_NAME_LETTERS = 40;
const SMOOTHING = 0.1;

export class Workpiece {
  readonly character: Character;
  readonly editor: Editor;
  readonly rig: SinewRig;
  readonly twin?: SinewRig;
  /** The twin's. */
  readonly name: string;
  readonly parents: Parents;
  /** What a frame of the simulation takes, with reading and writing the bones. */
  solveMs = 0;
  readonly #page: SinewClient;
  readonly #rigs: SinewRig[];

  /** The character must be in its rest pose. */
  constructor(
    character: Character,
    { page, daemon, tabId }: Solvers,
    changed: EditorHost["changed"],
  ) {
    const [file] = character.asset.files;
    const onError = (error: Error): void => notify("solver", error);
    this.character = character;
    this.#page = page;
    this.name = `${[...stemOf(file)].slice(0, MOST_NAME_LETTERS).join("")} ${tabId}`;
    this.rig = new SinewRig(page, character.root, {}, { onError });
    this.twin = daemon && new SinewRig(daemon, character.root, {}, { name: this.name, onError });
    if (this.twin) this.twin.visible = false;
    this.#rigs = this.twin ? [this.rig, this.twin] : [this.rig];
    const { objects, boneNames } = this.rig;
    const names = new Map<Object3D | null, string>(
      objects.map((object, bone) => [object, boneNames[bone]]),
    );
    this.parents = new Map(objects.map(({ parent }, bone) => [boneNames[bone], names.get(parent)]));
    const apply = async (physics: PhysicsDocument): Promise<void> => {
      await this.rig.setPhysics(physics);
      this.twin?.setPhysics(physics).catch(onError);
    };
    this.editor = new Editor(`${file.name} ${file.size}`, { apply, changed });
  }

  setUp(physics?: PhysicsDocument, options?: Settings): Promise<Found> {
    return this.character.setUp(this.#page, physics, options);
  }

  scaleOf(bone: string): number {
    return this.rig.objects[this.rig.boneNames.indexOf(bone)].getWorldScale(new Vector3()).x;
  }

  /** With physics off the page simulates unseen, so that it has the right pose to come back to. */
  update(seconds: number, showsPhysics: boolean): void {
    const start = performance.now();
    this.rig.enabled = true;
    this.rig.visible = showsPhysics;
    this.rig.update(seconds);
    this.solveMs += SMOOTHING * (performance.now() - start - this.solveMs);
    if (this.twin) this.twin.enabled = showsPhysics;
    this.twin?.update(seconds);
  }

  /** Gives the bones back, until the next update. */
  suspend(): void {
    for (const rig of this.#rigs) {
      rig.enabled = false;
      rig.update(0);
    }
  }

  reset(): void {
    for (const rig of this.#rigs) rig.reset();
  }

  kick(): void {
    // It fails only for a twin whose daemon is away.
    for (const rig of this.#rigs) rig.kick().catch(() => undefined);
  }

  /** Without a pin, it lets go. */
  pull(pin?: { bone: string; target: Vector }): void {
    for (const rig of this.#rigs) rig.setPins(pin ? [pin] : []);
  }

  /** Of the frame on show, since the page answers at once. */
  inspect(): { inspection: Inspection; origin: Vector3 } | undefined {
    const { info, latency, visible } = this.rig;
    if (!info || !latency || !visible) return undefined;
    let result: (InspectResult & { origin: Vector }) | undefined;
    const resolve = (reply: unknown): unknown => (result = reply as typeof result);
    this.#page.request(
      "rig.inspect",
      { rig: info.rig },
      { resolve, reject: (error) => notify("solver", error) },
    );
    return result && { inspection: readInspection(result), origin: new Vector3(...result.origin) };
  }

  dispose(): void {
    for (const rig of this.#rigs) rig.dispose();
    this.character.dispose();
  }
}
