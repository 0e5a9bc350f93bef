import type { Object3D } from "three";

import type { SinewClient } from "./client.js";
import { bonesWithTails, wireDocument } from "./document.js";
import type { FrameBuffers } from "./engine.js";
import { asSinewError, SinewError } from "./error.js";
import type { Kick, PhysicsDocument, Pin, RigInfo } from "./messages.js";
import { Skeleton } from "./skeleton.js";
import { floatsOf, Overrides, showTransform, TRANSFORM_FLOATS } from "./transforms.js";
import type { SinewWorld } from "./world.js";

// Enough to keep 60 frames a second over a round trip of 130 ms.
const MOST_STEPS_IN_FLIGHT = 8;
const STALLED_AFTER_MS = 500;
const RETRY_MS = 1000;

export interface RigOptions {
  /** Lets other clients follow the rig. */
  name?: string;
  /** The world whose colliders, wind and forces it meets. */
  world?: SinewWorld;
  /** Gets what the daemon refuses outside `setPhysics`. The default is `console.error`. */
  onError?: (error: SinewError) => void;
}

interface StepResult {
  transforms: Float32Array;
  outputs: number[];
  /** Of the update that sent its pose. */
  frame: number;
  roundTripMs: number;
}

/** What lasts in the solver until it is sent again, and a mark for one frame. */
interface Controls {
  pins?: Pin[];
  detail?: number;
  teleport?: "keep" | "reset";
}

/** @internal A step that is counted as sent, and what becomes of its reply. */
export interface Step {
  params: object;
  dt: number;
  resolve: (result: unknown) => void;
  reject: (error: SinewError) => void;
}

/** The rig as it exists on one connection. */
interface Session {
  info: RigInfo;
  /** When each unanswered step was sent, oldest first. */
  inFlight: number[];
  unsentSeconds: number;
  unsentControls?: Controls;
  result?: StepResult;
  /** In the page: where the solver reads and writes, and the one result that points there. */
  direct?: { buffers: FrameBuffers; result: StepResult };
}

/** Simulates the chains of `root` and its descendants. Make it while they are in their rest pose. */
export class SinewRig {
  /** Off shows the plain animation and sends nothing. */
  enabled = true;
  /** Off leaves the bones to the animation, while the simulation goes on. */
  visible = true;

  readonly #client: SinewClient;
  readonly #options: RigOptions;
  readonly #skeleton: Skeleton;
  readonly #overrides = new Overrides();
  readonly #stopListening: () => void;
  #physics: PhysicsDocument;
  #session?: Session;
  #shown?: StepResult;
  #held?: number[];
  readonly #lasting: Controls = {};
  #frame = 0;
  /** Creations and updates take turns, so that each knows the document before it. */
  #turn: Promise<unknown> = Promise.resolve();
  #retry?: ReturnType<typeof setTimeout>;
  #lastReported?: string;
  /** Results of earlier frames are void. Infinite until the daemon is told to reset. */
  #firstValidFrame = 0;
  #disposed = false;

  constructor(
    client: SinewClient,
    root: Object3D,
    physics: PhysicsDocument,
    options: RigOptions = {},
  ) {
    this.#client = client;
    this.#options = options;
    this.#skeleton = new Skeleton(root);
    this.#physics = structuredClone(physics);
    this.#stopListening = client.listen({
      connected: () => this.#ensureCreated(),
      disconnected: () => (this.#session = undefined),
    });
    options.world?.rigs.push(this);
    this.#ensureCreated();
  }

  /** The object of each of `boneNames`. */
  get objects(): readonly Object3D[] {
    return this.#skeleton.objects;
  }

  /** What physics documents call the bones, by their index in the protocol's results. */
  get boneNames(): string[] {
    return this.#skeleton.bones.map((bone) => bone.name);
  }

  /** The daemon's account of the rig, with its warnings; undefined while the daemon lacks it. */
  get info(): RigInfo | undefined {
    return this.#session?.info;
  }

  /** How old the result on show is; undefined while the plain animation shows. */
  get latency(): { frames: number; roundTripMs: number } | undefined {
    const shown = this.#shown;
    return shown && { frames: this.#frame - shown.frame, roundTripMs: shown.roundTripMs };
  }

  /** 1 is full, less is cheaper, and 0 gives the animation. A change fades. */
  get detail(): number {
    return this.#lasting.detail ?? 1;
  }

  set detail(detail: number) {
    if (detail === this.detail) return;
    this.#lasting.detail = detail;
    this.#control({ detail });
  }

  /** Resolves once the solver has the rig, and rejects if it refuses the document. */
  async ready(): Promise<void> {
    await this.#client.ready();
    await this.#inTurn(async () => {
      if (!this.#session) await this.#create(this.#physics);
    });
  }

  /** Call it once a frame, after the animation and before rendering. It never waits. */
  update(seconds: number): void {
    // A plain frame in the page needs no message. One that fails goes as one, to learn why.
    if (this.isPlain && this.stage(seconds) && this.#client.engine?.run(0)) {
      this.takeStaged();
    } else {
      const step = this.prepare(seconds);
      if (step) this.#client.request("rig.step", { ...step.params, dt: step.dt }, step);
    }
    this.show();
  }

  // The parts of `update`, which a world calls to step its rigs together.

  /** @internal Whether its next frame needs no message. */
  get isPlain(): boolean {
    const session = this.#session;
    if (!this.enabled || !session) return true;
    return !!session.direct && !session.unsentControls && this.#firstValidFrame !== Infinity;
  }

  /** @internal False if it has no frame to run. */
  stage(seconds: number): boolean {
    const session = this.enabled ? this.#session : undefined;
    if (!session?.direct) return false;
    const { buffers } = session.direct;
    buffers.refresh();
    this.#skeleton.readPose(buffers.pose, buffers.origin);
    buffers.stage(session.info.rig, seconds);
    return true;
  }

  /** @internal */
  takeStaged(): void {
    const session = this.#beginFrame();
    if (!session?.direct) return;
    const { buffers, result } = session.direct;
    buffers.refresh();
    result.transforms = buffers.transforms;
    result.outputs = session.info.outputs;
    result.frame = this.#frame;
    session.result = result;
  }

  /** @internal */
  prepare(seconds: number): Step | undefined {
    const session = this.#beginFrame();
    return session && this.#prepare(session, seconds);
  }

  /** @internal */
  show(): void {
    this.#shown = this.#session?.result;
    const result = this.visible ? this.#shown : undefined;
    if (result?.outputs !== this.#held) this.#hold(result?.outputs);
    if (!result) return;
    const { outputs, transforms } = result;
    const { objects } = this.#skeleton;
    for (let output = 0; output < outputs.length; output++) {
      showTransform(transforms, TRANSFORM_FLOATS * output, objects[outputs[output]]);
    }
  }

  /** Replaces the pins, from the next frame on. An empty list lets go. */
  setPins(pins: Pin[]): void {
    this.#lasting.pins = structuredClone(pins);
    this.#control({ pins: this.#lasting.pins });
  }

  /** Marks the next frame as a jump, however short. */
  teleport(mode: "keep" | "reset" = "keep"): void {
    this.#control({ teleport: mode });
  }

  async kick(kick: Kick = {}): Promise<void> {
    await this.call("rig.kick", kick);
  }

  /** Lays the chains on the next pose, as after a cut. */
  reset(): void {
    this.#firstValidFrame = Infinity;
    if (this.#session) this.#session.result = undefined;
  }

  /**
   * Replaces the document and keeps the motion going. If the daemon refuses it, this rejects and
   * the old one stays. While a daemon is away it is kept, unchecked, for its return.
   */
  setPhysics(physics: PhysicsDocument): Promise<void> {
    const copy = structuredClone(physics);
    return this.#inTurn(async () => {
      try {
        if (this.#client.isInPage) await this.#client.ready();
        await (this.#session ? this.#revise(this.#session, copy) : this.#create(copy));
      } catch (thrown) {
        if (asSinewError(thrown).code !== "io") throw thrown;
      }
      this.#physics = copy;
    });
  }

  /** Another method on this rig, such as `rig.kick` or `rig.inspect`. */
  call<Result = unknown>(method: string, params: object = {}): Promise<Result> {
    if (this.#session) return this.#client.call(method, { ...params, rig: this.#session.info.rig });
    return Promise.reject(new SinewError("io", "the daemon does not have this rig now"));
  }

  /** Gives the bones back to the animation, and frees the rig in the daemon. */
  dispose(): void {
    this.#disposed = true;
    this.#stopListening();
    clearTimeout(this.#retry);
    this.#options.world?.forget(this);
    this.#destroy().catch((thrown: unknown) => this.#report(thrown));
    this.show();
  }

  #destroy(): Promise<unknown> {
    const destroyed = this.call("rig.destroy");
    this.#session?.direct?.buffers.dispose();
    this.#session = undefined;
    return destroyed;
  }

  #control(controls: Controls): void {
    const session = this.#session;
    if (session) session.unsentControls = { ...session.unsentControls, ...controls };
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => undefined);
    return done;
  }

  #ensureCreated(): void {
    clearTimeout(this.#retry);
    this.#inTurn(async () => {
      if (!this.#session) await this.#create(this.#physics);
    }).catch((thrown: unknown) => {
      this.#report(thrown);
      // Our own lost connection may hold the name a little longer, and memory may come free.
      if (["conflict", "limit_exceeded"].includes(asSinewError(thrown).code)) {
        this.#retry = setTimeout(() => this.#ensureCreated(), RETRY_MS);
      }
    });
  }

  async #create(physics: PhysicsDocument): Promise<void> {
    if (this.#disposed || this.#client.state !== "open") return;
    const { name, world } = this.#options;
    const info = await this.#client.call<RigInfo>("rig.create", {
      world: world && (await world.ready()),
      bones: bonesWithTails(physics, this.#skeleton),
      physics: wireDocument(physics, this.#skeleton),
      name,
    });
    this.#session = { info, inFlight: [], unsentSeconds: 0 };
    if (Object.keys(this.#lasting).length > 0) this.#control(this.#lasting);
    // Followers hear only of frames that come as requests.
    const buffers = name === undefined && this.#client.engine?.buffers(this.objects.length);
    if (buffers) {
      const { transforms } = buffers;
      const result = { transforms, outputs: info.outputs, frame: 0, roundTripMs: 0 };
      this.#session.direct = { buffers, result };
    }
    if (this.#disposed) this.dispose();
  }

  async #revise(session: Session, physics: PhysicsDocument): Promise<void> {
    if (JSON.stringify(physics.tails) !== JSON.stringify(this.#physics.tails)) {
      // Tails belong to the bones, which no update changes. If the new rig is refused, the next
      // turn brings back the old.
      const destroyed = this.#destroy();
      this.#ensureCreated();
      await destroyed;
      return this.#create(physics);
    }
    const resolved = wireDocument(physics, this.#skeleton, this.#physics);
    const params = { rig: session.info.rig, physics: resolved };
    // Not after an `await`: in the page, the very next step has the new outputs.
    await new Promise((done, reject) => {
      const resolve = (info: unknown): void => done((session.info = info as RigInfo));
      this.#client.request("rig.update", params, { resolve, reject });
    });
  }

  #beginFrame(): Session | undefined {
    const session = this.enabled ? this.#session : undefined;
    this.#frame++;
    if (!session) this.reset();
    return session;
  }

  #prepare(session: Session, seconds: number): Step | undefined {
    const [frame, sent] = [this.#frame, performance.now()];
    session.unsentSeconds += seconds;
    if (session.inFlight.length >= MOST_STEPS_IN_FLIGHT) {
      if (sent - session.inFlight[0] > STALLED_AFTER_MS) this.reset();
      return undefined;
    }
    let dt = session.unsentSeconds;
    if (frame < this.#firstValidFrame) {
      this.call("rig.reset").catch((thrown: unknown) => this.#report(thrown));
      this.#firstValidFrame = frame;
      session.unsentControls = { ...this.#lasting };
      dt = 0;
    }
    const [pose, origin] = [new Float32Array(TRANSFORM_FLOATS * this.objects.length), [0, 0, 0]];
    this.#skeleton.readPose(pose, origin);
    const params = { rig: session.info.rig, pose, origin, ...session.unsentControls };
    session.unsentSeconds = 0;
    session.unsentControls = undefined;
    session.inFlight.push(sent);
    return {
      params,
      dt,
      resolve: (reply) => {
        session.inFlight.shift();
        if (frame < this.#firstValidFrame) return;
        const transforms = floatsOf((reply as { transforms: Uint8Array }).transforms);
        const roundTripMs = performance.now() - sent;
        session.result = { transforms, outputs: session.info.outputs, frame, roundTripMs };
      },
      reject: (error) => {
        session.inFlight.shift();
        session.result = undefined;
        this.#report(error);
      },
    };
  }

  #hold(outputs: number[] | undefined): void {
    const { objects, overridden } = this.#skeleton;
    this.#overrides.release();
    overridden.fill(0);
    this.#held = outputs;
    for (const bone of outputs ?? []) {
      overridden[bone] = Number(objects[bone].matrixAutoUpdate);
      this.#overrides.take(objects[bone]);
    }
  }

  /** A lost connection is the client's to tell, and a refusal is told once, not at every frame. */
  #report(thrown: unknown): void {
    const error = asSinewError(thrown);
    if (error.code === "io" || error.message === this.#lastReported) return;
    this.#lastReported = error.message;
    (this.#options.onError ?? console.error)(error);
  }
}
