// The list of named rigs.
import type { SinewClient } from "../../src/index.js";
import { byId, element } from "./shared.js";

export interface NamedRig {
  name: string;
  bone_count: number;
  subscribers: number;
}

const POLL_MS = 700;

export class RigList {
  readonly #client: SinewClient;
  readonly #watch: (rig: NamedRig | undefined) => void;
  /** The page's own rig, which it cannot watch. */
  #ownName?: string;
  #watched?: NamedRig;
  #nextPollMs = 0;
  #rigs: NamedRig[] = [];
  #shownKey = "";

  constructor(client: SinewClient, watch: (rig: NamedRig | undefined) => void) {
    this.#client = client;
    this.#watch = watch;
  }

  get isOwnWatched(): boolean {
    return this.#rigs.some(({ name, subscribers }) => name === this.#ownName && subscribers > 0);
  }

  show(ownName: string, watched: NamedRig | undefined): void {
    [this.#ownName, this.#watched] = [ownName, watched];
    this.#show();
  }

  /** Asks the daemon, if it is time to. */
  poll(): void {
    if (performance.now() < this.#nextPollMs) return;
    this.#nextPollMs = Infinity;
    void this.#client
      .call<{ rigs: NamedRig[] }>("rig.list")
      .catch(() => ({ rigs: [] }))
      .then(({ rigs }) => {
        [this.#rigs, this.#nextPollMs] = [rigs, performance.now() + POLL_MS];
        this.#show();
      });
  }

  #button(rig: NamedRig): HTMLElement {
    const watched = rig.name === this.#watched?.name;
    const action = watched ? "Click to stop watching" : `Watch its ${rig.bone_count} bones`;
    const button = element(
      "button",
      { ariaPressed: `${watched}` },
      rig.name,
      element("small", {}, action),
    );
    button.addEventListener("click", () => this.#watch(watched ? undefined : rig));
    return button;
  }

  #show(): void {
    const watched = this.#watched;
    const others = this.#rigs.filter(({ name }) => name !== this.#ownName);
    if (watched && !others.some(({ name }) => name === watched.name)) others.push(watched);
    const key = JSON.stringify([this.#ownName, watched?.name, others.map(({ name }) => name)]);
    if (key === this.#shownKey) return;
    this.#shownKey = key;
    const own = this.#ownName === undefined ? [] : [`This page is “${this.#ownName}”.`];
    byId("rigs", HTMLElement).replaceChildren(...others.map((rig) => this.#button(rig)), ...own);
  }
}
