// The list of named rigs.
import type { SinewClient } from "../../src/index.js";
import { byId, element } from "./shared.js";

export interface NamedRig {
  name: string;
  bone_count: number;
}

const POLL_MS = 700;

export class RigList {
  /** The page's own rig, which it cannot watch. */
  ownName?: string;
  readonly #client: SinewClient;
  readonly #watch: (rig: NamedRig | undefined) => void;
  #watched?: NamedRig;
  #rigs: NamedRig[] = [];
  #shownKey = "";

  constructor(client: SinewClient, watch: (rig: NamedRig | undefined) => void) {
    this.#client = client;
    this.#watch = watch;
    void this.#poll();
  }

  set watched(rig: NamedRig | undefined) {
    this.#watched = rig;
    this.#show();
  }

  async #poll(): Promise<void> {
    const result = await this.#client.call<{ rigs: NamedRig[] }>("rig.list").catch(() => undefined);
    this.#rigs = result?.rigs ?? [];
    this.#show();
    setTimeout(() => void this.#poll(), POLL_MS);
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
    const others = this.#rigs.filter(({ name }) => name !== this.ownName);
    if (watched && !others.some(({ name }) => name === watched.name)) others.push(watched);
    const key = JSON.stringify([this.ownName, watched?.name, others.map(({ name }) => name)]);
    if (key === this.#shownKey) return;
    this.#shownKey = key;
    const own = this.ownName === undefined ? [] : [`This page is “${this.ownName}”.`];
    byId("rigs", HTMLElement).replaceChildren(...others.map((rig) => this.#button(rig)), ...own);
  }
}
