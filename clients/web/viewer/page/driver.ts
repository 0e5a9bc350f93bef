// The page's own rig, and what the daemon tells of it.
import { Vector3 } from "three";

import { type PhysicsDocument, type SinewClient, SinewRig, type Vector } from "../../src/index.js";
import type { Character } from "./character.js";
import { notify } from "./notices.js";
import { type Inspection, type InspectResult, readInspection } from "./shared.js";

interface Report {
  inspection: Inspection;
  origin: Vector3;
  solveMs: number;
}

type FullInspectResult = InspectResult & { origin: Vector; chains: { solve_seconds: number }[] };

// Without an overlay, only the solve time needs an inspection.
const QUIET_INSPECTION_MS = 250;

export class Driver {
  readonly rig: SinewRig;
  #report?: Report;
  #nextInspection = 0;

  /** It leaves the character in its rest pose. */
  constructor(client: SinewClient, character: Character, physics: PhysicsDocument, name: string) {
    character.play(-1);
    this.rig = new SinewRig(client, character.root, physics, {
      name,
      onError: (error) => notify("settings", error),
    });
  }

  /** Of a recent frame, while the simulation shows. */
  get report(): Report | undefined {
    return this.rig.latency && this.#report;
  }

  update(seconds: number, withOverlay: boolean): void {
    this.rig.update(seconds);
    if (!this.rig.latency) this.#report = undefined;
    else if (performance.now() >= this.#nextInspection) void this.#inspect(withOverlay);
  }

  async #inspect(withOverlay: boolean): Promise<void> {
    this.#nextInspection = Infinity;
    // If the daemon has gone, the status says so.
    const result = await this.rig.call<FullInspectResult>("rig.inspect").catch(() => undefined);
    this.#report = result && {
      inspection: readInspection(result),
      origin: new Vector3(...result.origin),
      solveMs: 1000 * result.chains.reduce((sum, chain) => sum + chain.solve_seconds, 0),
    };
    this.#nextInspection = withOverlay ? 0 : performance.now() + QUIET_INSPECTION_MS;
  }
}
