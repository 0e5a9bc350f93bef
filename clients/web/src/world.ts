import type { SinewClient } from "./client.js";
import type { WorldDefinition } from "./messages.js";
import type { SinewRig } from "./rig.js";

const isPlain = (rig: SinewRig): boolean => rig.isPlain;

/** Colliders, wind and forces for many rigs, stored once. Give it to each rig as `world`. */
export class SinewWorld {
  /** @internal */
  rigs: SinewRig[] = [];

  readonly #client: SinewClient;
  readonly #stopListening: () => void;
  #definition: WorldDefinition;
  #creation?: Promise<number>;
  #id?: number;

  constructor(client: SinewClient, definition: WorldDefinition) {
    this.#client = client;
    this.#definition = structuredClone(definition);
    this.#stopListening = client.listen({
      disconnected: () => (this.#creation = this.#id = undefined),
    });
  }

  /** Resolves with its id once the solver has it, and rejects if the definition is refused. */
  async ready(): Promise<number> {
    await this.#client.ready();
    this.#creation ??= this.#client.call<{ world: number }>("world.create", this.#definition).then(
      ({ world }) => (this.#id = world),
      (error: unknown) => {
        this.#creation = undefined;
        throw error;
      },
    );
    return this.#creation;
  }

  /** Replaces all that it holds. If that is refused, this rejects and the old stays. */
  async set(definition: WorldDefinition): Promise<void> {
    const copy = structuredClone(definition);
    if (this.#creation) {
      await this.#client.call("world.update", {
        wind: {},
        forces: [],
        ...copy,
        world: await this.#creation,
      });
    }
    this.#definition = copy;
  }

  /** In place of its rigs' `update`: they advance together, and meet each other's shared colliders. */
  update(seconds: number): void {
    if (!this.#stepDirectly(seconds)) this.#stepByMessage(seconds);
    // An iterator would be garbage in every frame.
    for (let index = 0; index < this.rigs.length; index++) this.rigs[index].show();
  }

  /** @internal */
  forget(rig: SinewRig): void {
    this.rigs = this.rigs.filter((other) => other !== rig);
  }

  #stepDirectly(seconds: number): boolean {
    const { rigs } = this;
    const { engine } = this.#client;
    if (!engine || this.#id === undefined || !rigs.every(isPlain)) return false;
    for (let index = 0; index < rigs.length; index++) rigs[index].stage(seconds);
    if (!engine.run(this.#id)) return false;
    for (let index = 0; index < rigs.length; index++) rigs[index].takeStaged();
    return true;
  }

  #stepByMessage(seconds: number): void {
    const steps = this.rigs.flatMap((rig) => rig.prepare(seconds) ?? []);
    if (steps.length === 0) return;
    // With a slow daemon, a step makes up for the frames that were not sent.
    const dt = steps.reduce((longest, step) => Math.max(longest, step.dt), 0);
    const params = { world: this.#id, dt, rigs: steps.map((step) => step.params) };
    this.#client.request("world.step", params, {
      resolve: (reply) => {
        (reply as { rigs: unknown[] }).rigs.forEach((one, index) => steps[index].resolve(one));
      },
      reject: (error) => steps.forEach((step) => step.reject(error)),
    });
  }

  /** Disposes of its rigs too. */
  dispose(): void {
    this.#stopListening();
    for (const rig of this.rigs) rig.dispose();
    // It fails only if the connection has ended, and the world with it.
    this.#creation
      ?.then((world) => this.#client.call("world.destroy", { world }))
      .catch(() => undefined);
  }
}
