import { Decoder, Encoder } from "@msgpack/msgpack";

import { Engine } from "./engine.js";
import { asSinewError, SinewError } from "./error.js";

const PROTOCOL = 1;
const [REQUEST, RESPONSE, NOTIFICATION] = [0, 1, 2];
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

export interface ClientOptions {
  /** For a daemon started with `--token-file`. */
  token?: string;
  /** A daemon that owes a reply and is silent this long counts as gone. The default is 15,000. */
  timeoutMs?: number;
}

export interface ClientListener {
  connected?(): void;
  disconnected?(): void;
  notified?(method: string, params: Record<string, unknown>): void;
}

interface Pending {
  resolve: (result: unknown) => void;
  reject: (error: SinewError) => void;
}

/**
 * A solver in this page, or one connection to a daemon, which any number of rigs share. A
 * connection comes back until it is closed.
 */
export class SinewClient {
  /** Whether it simulates in this page. */
  readonly isInPage: boolean;

  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #encoder = new Encoder({ ignoreUndefined: true });
  readonly #decoder = new Decoder();
  readonly #pending = new Map<number, Pending>();
  readonly #listeners = new Set<ClientListener>();
  #socket?: WebSocket;
  #engine?: Engine;
  #state: "connecting" | "open" | "closed" = "connecting";
  #error?: SinewError;
  #nextId = 0;
  #retryMs = FIRST_RETRY_MS;
  /** Waits for the daemon while there is a socket, and for the next try while there is none. */
  #timer?: ReturnType<typeof setTimeout>;

  /**
   * `address` is a WebSocket URL, or `ws:HOST:PORT` as the daemon spells it. Without one, the
   * client simulates in the page.
   */
  constructor(address?: string, options: ClientOptions = {}) {
    this.#url = address?.replace(/^(wss?):(?!\/\/)/, "$1://") ?? "the solver in this page";
    this.#options = options;
    this.isInPage = address === undefined;
    if (this.isInPage) void this.#load();
    else this.#connect();
  }

  /** @internal The solver in this page, once it has loaded. */
  get engine(): Engine | undefined {
    return this.#engine;
  }

  /** `closed` is final: it follows `close()`, a refused token, or a module that cannot load. */
  get state(): "connecting" | "open" | "closed" {
    return this.#state;
  }

  /** Why the connection is not open, once a try has failed. */
  get error(): SinewError | undefined {
    return this.#error;
  }

  /** Resolves when the connection is open, and rejects if it is closed first. */
  ready(): Promise<void> {
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        if (this.#state === "connecting") return;
        stop();
        if (this.#error) reject(this.#error);
        else resolve();
      };
      const stop = this.listen({ connected: settle, disconnected: settle });
      settle();
    });
  }

  /** Any method of the protocol. With a daemon, it rejects with `io` unless the connection is open. */
  call<Result = unknown>(method: string, params: object = {}): Promise<Result> {
    if (this.#state === "open") return this.#request(method, params);
    if (this.isInPage) return this.ready().then(() => this.#request(method, params));
    return Promise.reject(new SinewError("io", `not connected to ${this.#url}`));
  }

  /** @internal As `call`, but a solver in this page answers before this returns. */
  request(method: string, params: object, pending: Pending): void {
    if (this.#engine) this.#send(method, params, pending);
    else this.call(method, params).then(pending.resolve, pending.reject);
  }

  /** Returns the function that ends the listening. */
  listen(listener: ClientListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#drop(new SinewError("io", "the client was closed"), "closed");
  }

  async #load(): Promise<void> {
    try {
      const engine = await Engine.load();
      if (this.#state === "closed") return;
      this.#engine = engine;
    } catch (thrown) {
      return this.#drop(asSinewError(thrown), "closed");
    }
    this.#open();
  }

  #connect(): void {
    if (typeof WebSocket === "undefined") {
      throw new SinewError("io", "there is no WebSocket: give Node 20 --experimental-websocket");
    }
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => void this.#greet(socket);
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => this.#receive(event.data);
    socket.onclose = () => {
      // A browser does not tell a page why a handshake failed.
      const cause =
        this.#state === "open"
          ? `${this.#url} closed the connection`
          : `cannot reach ${this.#url}: is sinewd listening there, with --allow-origin for this page?`;
      this.#drop(new SinewError("io", cause), "connecting");
    };
    this.#watch(true);
  }

  async #greet(socket: WebSocket): Promise<void> {
    try {
      await this.#request("hello", { protocol: PROTOCOL, token: this.#options.token });
    } catch (thrown) {
      const error = asSinewError(thrown);
      const hopeless = error.code === "unauthorized" || error.code === "invalid_params";
      if (socket === this.#socket) this.#drop(error, hopeless ? "closed" : "connecting");
      return;
    }
    this.#open();
  }

  #open(): void {
    this.#state = "open";
    this.#error = undefined;
    this.#retryMs = FIRST_RETRY_MS;
    for (const listener of [...this.#listeners]) listener.connected?.();
  }

  #request<Result>(method: string, params: object): Promise<Result> {
    const reply = new Promise((resolve, reject) => this.#send(method, params, { resolve, reject }));
    return reply as Promise<Result>;
  }

  #send(method: string, params: object, pending: Pending): void {
    const id = (this.#nextId = (this.#nextId + 1) >>> 0);
    const message = this.#encoder.encode([REQUEST, id, method, [params]]);
    this.#pending.set(id, pending);
    if (!this.#engine) {
      this.#socket?.send(message);
      if (this.#pending.size === 1) this.#watch(true);
      return;
    }
    for (const reply of this.#engine.exchange(message)) this.#receive(reply);
    if (this.#pending.delete(id)) {
      pending.reject(new SinewError("limit_exceeded", `${method}: the page has no memory for it`));
    }
  }

  #receive(data: ArrayBuffer | Uint8Array): void {
    const message = this.#decode(data);
    if (message?.[0] === RESPONSE) {
      const [, id, error, result] = message as [1, number, SinewError | null, unknown];
      const pending = this.#pending.get(id);
      this.#pending.delete(id);
      this.#watch(this.#pending.size > 0);
      if (error) pending?.reject(new SinewError(error.code, error.message));
      else pending?.resolve(result);
    } else if (message?.[0] === NOTIFICATION) {
      const [, method, [params]] = message as [2, string, [Record<string, unknown>]];
      for (const listener of [...this.#listeners]) listener.notified?.(method, params);
    } else {
      this.#drop(new SinewError("io", `${this.#url} does not speak MessagePack-RPC`), "connecting");
    }
  }

  #decode(data: ArrayBuffer | Uint8Array): unknown[] | undefined {
    try {
      const message = this.#decoder.decode(data);
      return Array.isArray(message) ? message : undefined;
    } catch {
      return undefined;
    }
  }

  #watch(owed: boolean): void {
    clearTimeout(this.#timer);
    if (!owed || this.#engine) return;
    const { timeoutMs = 15_000 } = this.#options;
    this.#timer = setTimeout(() => {
      const cause = `${this.#url} did not answer within ${timeoutMs} ms`;
      this.#drop(new SinewError("io", cause), "connecting");
    }, timeoutMs);
  }

  #drop(error: SinewError, state: "connecting" | "closed"): void {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    this.#engine = undefined;
    this.#state = state;
    this.#error = error;
    if (state === "connecting") {
      this.#timer = setTimeout(() => this.#connect(), this.#retryMs);
      this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    }
    for (const pending of this.#pending.values()) pending.reject(error);
    this.#pending.clear();
    for (const listener of [...this.#listeners]) listener.disconnected?.();
  }
}
