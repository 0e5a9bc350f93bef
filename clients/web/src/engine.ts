// The daemon's solver and methods in WebAssembly. `../wasm/page.c` is the other side.
import { SinewError } from "./error.js";
import { TRANSFORM_FLOATS } from "./transforms.js";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  free(address: number): void;
  page_start(): number;
  page_request(address: number, size: number): void;
  page_stage(rig: number, frame: number): void;
  page_run(world: number): number;
}

// A `page_frame` begins with the origin and the seconds, and goes on with the pose.
const FRAME_DOUBLES = 4;
const WASI_UNSUPPORTED = 52;

let compiled: Promise<WebAssembly.Module> | undefined;

/** The module is a script, so that it needs no setting in any bundler, and loads only when used. */
async function compile(): Promise<WebAssembly.Module> {
  const { packed, missing } = await import("../wasm/module.js");
  if (!packed) {
    throw new SinewError(
      "io",
      `this sinew-three has no WebAssembly module, since its build lacked ${missing}: ` +
        "install it again with those, or give SinewClient a daemon's address",
    );
  }
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

function allocate(exports: Exports, size: number): number {
  const address = exports.malloc(size) >>> 0;
  if (address === 0) throw new SinewError("limit_exceeded", `no memory for ${size} bytes`);
  return address;
}

/** One rig's pose and result, in the module's memory. */
export class FrameBuffers {
  /** Its fourth number is the frame's seconds. */
  origin = new Float64Array();
  pose = new Float32Array();
  transforms = new Float32Array();
  readonly #exports: Exports;
  readonly #address: number;
  readonly #floats: number;

  constructor(exports: Exports, boneCount: number) {
    this.#exports = exports;
    this.#floats = TRANSFORM_FLOATS * boneCount;
    this.#address = allocate(exports, 8 * FRAME_DOUBLES + 2 * 4 * this.#floats);
  }

  /** Memory that grows leaves its views empty. */
  refresh(): void {
    if (this.pose.length > 0) return;
    const { buffer } = this.#exports.memory;
    const poseAddress = this.#address + 8 * FRAME_DOUBLES;
    this.origin = new Float64Array(buffer, this.#address, FRAME_DOUBLES);
    this.pose = new Float32Array(buffer, poseAddress, this.#floats);
    this.transforms = new Float32Array(buffer, poseAddress + 4 * this.#floats, this.#floats);
  }

  /** For the engine's next `run`. */
  stage(rig: number, seconds: number): void {
    this.origin[3] = seconds;
    this.#exports.page_stage(rig, this.#address);
  }

  dispose(): void {
    this.#exports.free(this.#address);
  }
}

export class Engine {
  #exports!: Exports;
  #messages: Uint8Array[] = [];

  static async load(): Promise<Engine> {
    const module = await (compiled ??= compile());
    const engine = new Engine();
    const { exports } = await WebAssembly.instantiate(module, engine.#imports(module));
    engine.#exports = exports as unknown as Exports;
    engine.#exports._initialize();
    if (!engine.#exports.page_start()) throw new SinewError("internal", "the solver cannot start");
    return engine;
  }

  #imports(module: WebAssembly.Module): WebAssembly.Imports {
    // The C library asks for files and an environment, which nothing here uses.
    const absent = WebAssembly.Module.imports(module).map(({ name }) => [
      name,
      () => WASI_UNSUPPORTED,
    ]);
    return {
      wasi_snapshot_preview1: Object.fromEntries(absent) as WebAssembly.ModuleImports,
      env: { emscripten_notify_memory_growth: () => undefined },
      page: {
        milliseconds: performance.now.bind(performance),
        deliver: (address: number, size: number) => {
          this.#messages.push(this.#bytes(address >>> 0, size).slice());
        },
      },
    };
  }

  #bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address, size);
  }

  /** Runs a request, and returns its reply with any notifications. */
  exchange(request: Uint8Array): Uint8Array[] {
    const address = allocate(this.#exports, request.length);
    this.#bytes(address, request.length).set(request);
    this.#exports.page_request(address, request.length);
    this.#exports.free(address);
    return this.#messages.splice(0);
  }

  /** Steps the frames that are staged, in a world or with 0 in none. False if one is refused. */
  run(world: number): boolean {
    return this.#exports.page_run(world) !== 0;
  }

  buffers(boneCount: number): FrameBuffers {
    return new FrameBuffers(this.#exports, boneCount);
  }
}
