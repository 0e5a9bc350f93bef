// A character's physics document as it is edited: checked by the solver, undoable, and stored.
import type { PhysicsDocument } from "../../src/index.js";
import { withoutShelves } from "./document.js";
import { recall, remember } from "./storage.js";

const MOST_UNDO_STEPS = 200;
const MOST_STORED_STEPS = 20;
// Changes of one setting that follow each other this fast are one drag of its slider.
const GESTURE_MS = 700;

interface Stored {
  version: 1;
  draft: PhysicsDocument;
  accepted: PhysicsDocument;
  past: PhysicsDocument[];
  /** As it was last opened or saved. */
  clean: string;
  /** The document that came with the character. */
  given?: string;
}

export interface EditorHost {
  /** Rejects if the solver refuses it. */
  apply(physics: PhysicsDocument): Promise<void>;
  /** After every try. `refusal` comes with the document that it speaks of. */
  changed(refusal?: { error: Error; physics: PhysicsDocument }): void;
}

const textOf = (physics: PhysicsDocument): string => JSON.stringify(withoutShelves(physics));

export class Editor {
  /** What the panel shows. Only a loaded document can be one that the solver refuses. */
  draft: PhysicsDocument = {};
  /** False once the browser has had no room for it. */
  isStored = true;

  readonly #key: string;
  readonly #host: EditorHost;
  #accepted = this.draft;
  #past: PhysicsDocument[] = [];
  #future: PhysicsDocument[] = [];
  #clean = "";
  #given?: string;
  #gesture = { name: "", time: 0 };
  #turn: Promise<unknown> = Promise.resolve();

  /** `character` tells one character's stored tuning from another's. */
  constructor(character: string, host: EditorHost) {
    this.#key = `sinew tuning ${character}`;
    this.#host = host;
  }

  /** The document in force, as a file has it. */
  get physics(): PhysicsDocument {
    return withoutShelves(this.#accepted);
  }

  get needsRepair(): boolean {
    return this.draft !== this.#accepted;
  }

  get isUnsaved(): boolean {
    return textOf(this.draft) !== this.#clean;
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  /**
   * Starts from the stored tuning, if that was changed; else from `given`; else from `setUp`. A
   * `given` goes on top of the stored tuning if it is new to that, or `insists`.
   * True if the tuning is on show.
   */
  async open(
    setUp: () => Promise<PhysicsDocument>,
    given?: PhysicsDocument,
    insists = false,
  ): Promise<boolean> {
    const found = recall<Stored>(this.#key);
    const stored = found?.version === 1 && found.past.length > 0 ? found : undefined;
    this.#given = given ? textOf(given) : stored?.given;
    const isNew = given !== undefined && (insists || this.#given !== stored?.given);
    await this.#inTurn(async () => {
      if (stored) {
        await this.#try(stored.accepted);
        [this.#past, this.#clean] = [stored.past, stored.clean];
        return this.#show(stored.draft);
      }
      const isSound = given !== undefined && !(await this.#try(given));
      await this.#show(isSound ? given : await setUp());
      this.#clean = textOf(this.draft);
    });
    if (isNew) await this.load(given);
    return stored !== undefined && !isNew;
  }

  /** One that is refused stays on show, to be corrected, while the last sound one stays in force. */
  load(physics: PhysicsDocument, isFromFile = true): Promise<void> {
    return this.#inTurn(async () => {
      if (textOf(physics) !== textOf(this.draft)) this.#record("");
      if (isFromFile) this.#clean = textOf(physics);
      await this.#show(physics);
    });
  }

  /** Resolves with whether the change was kept. Quick changes with one `gesture` undo as one. */
  edit(change: (physics: PhysicsDocument) => void | Promise<void>, gesture = ""): Promise<boolean> {
    return this.#inTurn(async () => {
      const [physics, wasBroken] = [structuredClone(this.draft), this.needsRepair];
      await change(physics);
      if (JSON.stringify(physics) === JSON.stringify(this.draft)) {
        if (!wasBroken) this.#host.changed();
        return false;
      }
      const error = await this.#try(physics);
      const isKept = !error || wasBroken;
      if (isKept) this.#record(gesture);
      if (isKept) this.draft = physics;
      this.#host.changed(error && { error, physics });
      return isKept;
    });
  }

  undo(): Promise<void> {
    return this.#inTurn(() => this.#travel(this.#past, this.#future));
  }

  redo(): Promise<void> {
    return this.#inTurn(() => this.#travel(this.#future, this.#past));
  }

  /** The document to save, once the edits under way have been judged. */
  save(): Promise<PhysicsDocument> {
    return this.#inTurn(() => {
      this.#clean = textOf(this.#accepted);
      return Promise.resolve(this.physics);
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#turn.then(work).finally(() => this.#store());
    this.#turn = done.catch(() => undefined);
    return done;
  }

  async #try(physics: PhysicsDocument): Promise<Error | undefined> {
    try {
      await this.#host.apply(withoutShelves(physics));
      this.#accepted = physics;
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }

  async #show(physics: PhysicsDocument): Promise<void> {
    const error = await this.#try(physics);
    this.draft = physics;
    this.#host.changed(error && { error, physics });
  }

  #record(name: string): void {
    const [last, time] = [this.#gesture, performance.now()];
    const goesOn = name !== "" && name === last.name && time - last.time < GESTURE_MS;
    if (!goesOn) this.#past = [...this.#past, this.draft].slice(-MOST_UNDO_STEPS);
    this.#gesture = { name, time };
    this.#future = [];
  }

  async #travel(from: PhysicsDocument[], to: PhysicsDocument[]): Promise<void> {
    const physics = from.pop();
    if (!physics) return;
    to.push(this.draft);
    this.#gesture.name = "";
    await this.#show(physics);
  }

  #store(): void {
    // A tab that only looks must not replace another's tuning.
    if (!this.canUndo && !this.canRedo) return;
    const [draft, accepted, clean, given] = [this.draft, this.#accepted, this.#clean, this.#given];
    const store = (steps: number): boolean => {
      const past = this.#past.slice(-steps);
      return remember(this.#key, {
        version: 1,
        draft,
        accepted,
        past,
        clean,
        given,
      } satisfies Stored);
    };
    this.isStored = store(MOST_STORED_STEPS) || store(1);
  }
}
