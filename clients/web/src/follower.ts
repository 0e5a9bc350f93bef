import { Bone, Group, type Object3D } from "three";

import type { SinewClient } from "./client.js";
import type { BoneDefinition, Vector } from "./messages.js";
import { Skeleton } from "./skeleton.js";
import { floatsOf, Overrides, showTransform, TRANSFORM_FLOATS } from "./transforms.js";

const RETRY_MS = 500;
const STALLED_AFTER_MS = 1500;

interface Subscription {
  bones: BoneDefinition[];
  animated: number[];
  outputs: number[];
}

interface Frame {
  pose: Uint8Array;
  transforms: Uint8Array;
  origin?: Vector;
}

/** A daemon knows one subscription to a name for each connection, however many follow it here. */
const followerCounts = new WeakMap<SinewClient, Map<string, number>>();

function countFollower(client: SinewClient, name: string, change: number): number {
  const counts = followerCounts.get(client) ?? new Map<string, number>();
  const count = (counts.get(name) ?? 0) + change;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
  followerCounts.set(client, counts);
  return count;
}

function buildBones(definitions: BoneDefinition[], root: Object3D): Bone[] {
  const bones = definitions.map(({ name }) => Object.assign(new Bone(), { name }));
  root.clear();
  definitions.forEach(({ parent }, index) => (bones[parent] ?? root).add(bones[index]));
  return bones;
}

/** Shows a named rig that another client drives. It waits for the rig, and outlasts it. */
export class SinewFollower {
  /** The object that was given, or else a group that receives the rig's own bones. */
  readonly root: Object3D;

  readonly #client: SinewClient;
  readonly #name: string;
  readonly #byName?: Map<string, Object3D>;
  readonly #overrides = new Overrides();
  readonly #stopListening: () => void;
  #rig?: Subscription & { objects: (Object3D | undefined)[]; rest: Float32Array };
  #newest?: Frame & { outputs: number[]; heard: number };
  #retry?: ReturnType<typeof setTimeout>;
  #disposed = false;

  /** Bones are matched by name with `root` and its descendants. */
  constructor(client: SinewClient, name: string, root?: Object3D) {
    this.#client = client;
    this.#name = name;
    this.root = root ?? new Group();
    if (root) {
      const { bones, objects } = new Skeleton(root);
      this.#byName = new Map(bones.map((bone, index) => [bone.name, objects[index]]));
    }
    countFollower(client, name, 1);
    this.#stopListening = client.listen({
      connected: () => void this.#subscribe(),
      disconnected: () => this.#forget(),
      notified: (method, params) => this.#hear(method, params),
    });
    void this.#subscribe();
  }

  /** Whether the rig exists and a frame of it has come. */
  get live(): boolean {
    return this.#newest !== undefined;
  }

  /** Whether the rig exists, and its owner has stopped sending frames. The last one stays. */
  get stalled(): boolean {
    return this.#newest !== undefined && performance.now() - this.#newest.heard > STALLED_AFTER_MS;
  }

  /** The rig's bones that `root` lacks. */
  get missing(): string[] {
    const { objects = [], bones = [] } = this.#rig ?? {};
    return bones.filter((_, bone) => !objects[bone]).map(({ name }) => name);
  }

  /** Call it once a frame, before rendering. Without a live rig the objects keep their own pose. */
  update(): void {
    const [rig, frame] = [this.#rig, this.#newest];
    if (!rig || !frame) return;
    const pose = rig.rest.slice();
    const lay = (bones: number[], transforms: Float32Array): void =>
      bones.forEach((bone, index) => {
        const at = TRANSFORM_FLOATS * index;
        pose.set(transforms.subarray(at, at + TRANSFORM_FLOATS), TRANSFORM_FLOATS * bone);
      });
    lay(rig.animated, floatsOf(frame.pose));
    lay(frame.outputs, floatsOf(frame.transforms));
    rig.objects.forEach((object, bone) => {
      if (!object) return;
      const { elements } = this.#overrides.take(object);
      showTransform(pose, TRANSFORM_FLOATS * bone, object);
      if (rig.bones[bone].parent >= 0) return;
      frame.origin?.forEach((offset, axis) => (elements[12 + axis] += offset));
    });
  }

  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.#stopListening();
    this.#forget();
    if (countFollower(this.#client, this.#name, -1) > 0) return;
    // It fails only if the rig or the connection has ended, and the subscription with it.
    this.#client.call("rig.unsubscribe", { name: this.#name }).catch(() => undefined);
  }

  async #subscribe(): Promise<void> {
    clearTimeout(this.#retry);
    if (this.#client.state !== "open") return;
    const rig = await this.#client
      .call<Subscription>("rig.subscribe", { name: this.#name })
      .catch(() => undefined);
    if (this.#disposed) return;
    if (!rig) {
      this.#retry = setTimeout(() => void this.#subscribe(), RETRY_MS);
      return;
    }
    const [byName, { bones }] = [this.#byName, rig];
    const objects = byName
      ? bones.map(({ name }) => byName.get(name))
      : buildBones(bones, this.root);
    const rest = bones.flatMap((bone) => [...bone.translation, ...bone.rotation, ...bone.scale]);
    this.#rig = { ...rig, objects, rest: new Float32Array(rest) };
  }

  #hear(method: string, params: Record<string, unknown>): void {
    if (params.name !== this.#name || !this.#rig) return;
    if (method === "rig.frame") {
      const { outputs } = this.#rig;
      this.#newest = { ...(params as unknown as Frame), outputs, heard: performance.now() };
    } else if (method === "rig.changed") {
      this.#rig.outputs = params.outputs as number[];
    } else if (method === "rig.closed") {
      this.#forget();
      void this.#subscribe();
    }
  }

  #forget(): void {
    clearTimeout(this.#retry);
    this.#rig = this.#newest = undefined;
    this.#overrides.release();
    if (!this.#byName) this.root.clear();
  }
}
