// Shows another client's rig: on the loaded character if it is that one, or else as bare bones.
import type { Object3D } from "three";

import { type SinewClient, SinewFollower } from "../../src/index.js";
import { boneBounds } from "./bones.js";
import type { NamedRig } from "./rigs.js";
import { byId } from "./shared.js";
import type { Stage } from "./stage.js";

// Clients differ in what they send of the scene around a skeleton.
const MOST_MISSING_SHARE = 0.2;

export class Watcher {
  readonly rig: NamedRig;
  follower: SinewFollower;
  bare = false;
  readonly #client: SinewClient;
  readonly #stage: Stage;
  readonly #zUp = byId("z-up", HTMLInputElement);
  #framedZUp?: boolean;

  constructor(client: SinewClient, rig: NamedRig, root: Object3D, stage: Stage) {
    this.#client = client;
    this.#stage = stage;
    this.rig = rig;
    this.follower = new SinewFollower(client, rig.name, root);
  }

  update(): void {
    if (this.follower.missing.length > MOST_MISSING_SHARE * this.rig.bone_count) this.#bareBones();
    this.follower.update();
    const { holder } = this.#stage;
    const zUp = this.#zUp.checked;
    holder.rotation.x = zUp ? -Math.PI / 2 : 0;
    if (!this.follower.live || !this.bare || zUp === this.#framedZUp) return;
    this.#framedZUp = zUp;
    holder.updateMatrixWorld(true);
    this.#stage.frame(boneBounds(this.follower.root));
  }

  #bareBones(): void {
    const dressed = this.follower;
    this.follower = new SinewFollower(this.#client, this.rig.name);
    this.bare = true;
    dressed.dispose();
    this.#stage.put(this.follower.root);
  }
}
