import type { Object3D } from "three";

import { asSinewError, type SinewClient, SinewError } from "./client.js";
import { bonesWithTails, wireDocument } from "./document.js";
import type { PhysicsDocument, RigInfo } from "./messages.js";
import { Skeleton } from "./skeleton.js";
import { floatsOf, Overrides, readMatrix } from "./transforms.js";

// Enough to keep 60 frames a second over a round trip of 130 ms.
const MOST_STEPS_IN_FLIGHT = 8;
const STALLED_AFTER_MS = 500;
const RETRY_MS = 1000;

export interface RigOptions {
  /** Lets other clients follow the rig. */
  name?: string;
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

/** The rig as it exists on one connection. */
interface Session {
  info: RigInfo;
  /** When each unanswered step was sent, oldest first. */
  inFlight: number[];
  unsentSeconds: number;
  result?: StepResult;
}

/** Simulates the chains of `root` and its descendants. Make it while they are in their rest pose. */
export class SinewRig {
  /** Off shows the plain animation and sends nothing. */
  enabled = true;

  readonly #client: SinewClient;
  readonly #options: RigOptions;
  readonly #skeleton: Skeleton;
  readonly #overrides = new Overrides();
  readonly #stopListening: () => void;
  #physics: PhysicsDocument;
  #session?: Session;
  #shown?: StepResult;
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
    this.#ensureCreated();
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

  /** Call it once a frame, after the animation and before rendering. It never waits. */
  update(seconds: number): void {
    const session = this.enabled ? this.#session : undefined;
    this.#frame++;
    if (session) this.#send(session, seconds);
    else this.reset();
    this.#show(session?.result);
  }

  /** Lays the chains on the next pose, as after a cut. */
  reset(): void {
    this.#firstValidFrame = Infinity;
    if (this.#session) this.#session.result = undefined;
  }

  /**
   * Replaces the document and keeps the motion going. If the daemon refuses it, this rejects and
   * the old one stays. While the daemon is away it is kept, unchecked, for its return.
   */
  setPhysics(physics: PhysicsDocument): Promise<void> {
    const copy = structuredClone(physics);
    return this.#inTurn(async () => {
      try {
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
    this.call("rig.destroy").catch((thrown: unknown) => this.#report(thrown));
    this.#session = undefined;
    this.#show(undefined);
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
    const info = await this.#client.call<RigInfo>("rig.create", {
      bones: bonesWithTails(physics, this.#skeleton),
      physics: wireDocument(physics, this.#skeleton),
      name: this.#options.name,
    });
    this.#session = { info, inFlight: [], unsentSeconds: 0 };
    if (this.#disposed) this.dispose();
  }

  async #revise(session: Session, physics: PhysicsDocument): Promise<void> {
    if (JSON.stringify(physics.tails) !== JSON.stringify(this.#physics.tails)) {
      // Tails belong to the bones, which no update changes. If the new rig is refused, the next
      // turn brings back the old.
      const destroyed = this.call("rig.destroy");
      this.#session = undefined;
      this.#ensureCreated();
      await destroyed;
      return this.#create(physics);
    }
    const resolved = wireDocument(physics, this.#skeleton, this.#physics);
    session.info = await this.call<RigInfo>("rig.update", { physics: resolved });
  }

  #send(session: Session, seconds: number): void {
    session.unsentSeconds += seconds;
    if (session.inFlight.length < MOST_STEPS_IN_FLIGHT) void this.#step(session);
    else if (performance.now() - session.inFlight[0] > STALLED_AFTER_MS) this.reset();
  }

  async #step(session: Session): Promise<void> {
    const [frame, sent] = [this.#frame, performance.now()];
    const params = { dt: session.unsentSeconds, ...this.#skeleton.readPose() };
    if (frame < this.#firstValidFrame) {
      this.call("rig.reset").catch((thrown: unknown) => this.#report(thrown));
      this.#firstValidFrame = frame;
      params.dt = 0;
    }
    session.unsentSeconds = 0;
    session.inFlight.push(sent);
    try {
      const { transforms } = await this.call<{ transforms: Uint8Array }>("rig.step", params);
      if (frame < this.#firstValidFrame) return;
      const { outputs } = session.info;
      const roundTripMs = performance.now() - sent;
      session.result = { transforms: floatsOf(transforms), outputs, frame, roundTripMs };
    } catch (thrown) {
      session.result = undefined;
      this.#report(thrown);
    } finally {
      session.inFlight.shift();
    }
  }

  #show(result: StepResult | undefined): void {
    if (result?.outputs !== this.#shown?.outputs) this.#overrides.release();
    this.#shown = result;
    result?.outputs.forEach((bone, output) => {
      readMatrix(result.transforms, output, this.#overrides.take(this.#skeleton.objects[bone]));
    });
  }

  /** A lost connection is the client's to tell, and a refusal is told once, not at every frame. */
  #report(thrown: unknown): void {
    const error = asSinewError(thrown);
    if (error.code === "io" || error.message === this.#lastReported) return;
    this.#lastReported = error.message;
    (this.#options.onError ?? console.error)(error);
  }
}
