// The page's state: a character that it either drives, or lends to a rig that it watches.
import type { PhysicsDocument, SinewClient } from "../../src/index.js";
import { boneLines } from "./bones.js";
import { Character } from "./character.js";
import { saveDocument } from "./document.js";
import { enableDragging } from "./drag.js";
import { Driver } from "./driver.js";
import { notify } from "./notices.js";
import { type NamedRig, RigList } from "./rigs.js";
import { fetchPhysics, type Session } from "./session.js";
import { type Description, SettingsPanel } from "./settings.js";
import { byId, drawOverlay, drawSkeleton, type Layer, LAYERS, layerSwitches } from "./shared.js";
import { Stage } from "./stage.js";
import { showStatus } from "./status.js";
import { Watcher } from "./watcher.js";

const ALL_LAYERS = Object.keys(LAYERS) as Layer[];
const NO_OVERLAY = new Set<Layer>(["character"]);
const STATUS_MS = 200;
// A hidden tab gets no frames, and should not make up for them.
const LONGEST_FRAME_SECONDS = 0.1;

export class Viewer {
  readonly settings = new SettingsPanel(async (physics) => this.#driver?.rig.setPhysics(physics));
  readonly #client: SinewClient;
  readonly #stage = new Stage();
  readonly #rigs: RigList;
  readonly #layers = new Set(ALL_LAYERS.filter((layer) => layer !== "skeleton"));
  readonly #overlaySwitch = byId("debug", HTMLInputElement);
  readonly #clips = byId("clip", HTMLSelectElement);
  readonly #physicsSwitch = byId("physics", HTMLInputElement);
  #character?: Character;
  #driver?: Driver;
  #watcher?: Watcher;
  #stem = "";
  #paused = false;
  #lastTime = 0;

  constructor(client: SinewClient) {
    this.#client = client;
    this.#rigs = new RigList(client, (rig) =>
      rig ? this.#watch(rig) : this.#drive(this.settings.physics),
    );
    const key = byId("layers", HTMLFieldSetElement);
    key.append(...layerSwitches(ALL_LAYERS, this.#layers));
    this.#overlaySwitch.addEventListener(
      "change",
      () => (key.disabled = !this.#overlaySwitch.checked),
    );
    this.#wireButtons();
    enableDragging(this.#stage, () => this.#driver !== undefined);
    client.listen({ connected: () => void this.#describe() });
    setInterval(() => showStatus(client, this.#driver, this.#watcher), STATUS_MS);
    this.#stage.renderer.setAnimationLoop((time) => this.#frame(time / 1000));
  }

  /** If the file cannot be read, the character on show stays. */
  async open(session: Session): Promise<void> {
    const url = session.folder + encodeURIComponent(session.name);
    const character = await Character.load(url, this.#stage.renderer).catch((error: Error) => {
      throw new Error(`${session.name} cannot be read: ${error.message}`);
    });
    notify("file", session.note);
    const physics = await fetchPhysics(session).catch((error: unknown) => {
      notify("file", error);
      return { version: 1, chains: [] };
    });
    this.#character?.dispose();
    this.#character = character;
    this.#stem = session.name.replace(/\.[^.]*$/, "");
    byId("title", HTMLElement).textContent = session.name;
    const clips = character.clipNames.map((name) => new Option(name));
    this.#clips.replaceChildren(...clips, new Option("Rest pose"));
    const lively = character.clipNames.findIndex((name) => /walk|run/i.test(name));
    this.#clips.selectedIndex = Math.max(lively, 0);
    this.#drive(physics);
  }

  #wireButtons(): void {
    const actions: Record<string, (button: HTMLElement) => void> = {
      save: () => saveDocument(`${this.#stem}.sinew.json`, this.settings.physics),
      kick: () =>
        void this.#driver?.rig.call("rig.kick").catch((error) => notify("settings", error)),
      reset: () => {
        this.#stage.centre();
        this.#driver?.rig.reset();
      },
      pause: (button) => {
        this.#paused = !this.#paused;
        button.textContent = this.#paused ? "Play" : "Pause";
      },
    };
    for (const [id, action] of Object.entries(actions)) {
      const button = byId(id, HTMLElement);
      button.addEventListener("click", () => action(button));
    }
    this.#clips.addEventListener("change", () => {
      this.#character?.play(this.#clips.selectedIndex);
      this.#driver?.rig.reset();
    });
  }

  async #describe(): Promise<void> {
    const description = await this.#client.call<Description>("describe").catch(() => undefined);
    if (description) this.settings.describe(description);
  }

  #leave(toWatch?: NamedRig): void {
    this.#driver?.rig.dispose();
    this.#watcher?.follower.dispose();
    this.#driver = this.#watcher = this.#rigs.ownName = undefined;
    this.#rigs.watched = toWatch;
    for (const id of ["driving", "tuning"]) byId(id, HTMLFieldSetElement).disabled = !!toWatch;
    byId("upright", HTMLElement).hidden = !toWatch;
    notify("settings");
  }

  #drive(physics: PhysicsDocument): void {
    const character = this.#character;
    if (!character) return;
    this.#leave();
    this.#stage.put(character.root);
    this.#stage.frame(character.bounds, character.facesBack);
    const name = `${[...this.#stem].slice(0, 40).join("")} ${crypto.randomUUID().slice(0, 4)}`;
    this.#driver = new Driver(this.#client, character, physics, name);
    this.#rigs.ownName = name;
    this.settings.load(physics, this.#driver.rig.boneNames.slice(1));
    character.play(this.#clips.selectedIndex);
  }

  #watch(rig: NamedRig): void {
    if (!this.#character) return;
    this.#leave(rig);
    this.#stage.frame(this.#character.bounds, this.#character.facesBack);
    this.#watcher = new Watcher(this.#client, rig, this.#character, this.#stage);
  }

  #frame(time: number): void {
    const seconds = this.#paused ? 0 : Math.min(time - this.#lastTime, LONGEST_FRAME_SECONDS);
    const [character, driver, withOverlay] = [
      this.#character,
      this.#driver,
      this.#overlaySwitch.checked,
    ];
    const shown = withOverlay ? this.#layers : NO_OVERLAY;
    this.#lastTime = time;
    if (!character) return;
    character.root.visible = shown.has("character");
    character.advance(seconds);

    if (driver) driver.rig.enabled = this.#physicsSwitch.checked;
    driver?.update(seconds, withOverlay);
    this.#watcher?.update();

    const pen = this.#stage.render();
    if (shown.has("skeleton") || this.#watcher?.bare || character.meshes.length === 0) {
      drawSkeleton(pen(), boneLines(this.#watcher?.follower.root ?? character.root));
    }
    const report = withOverlay ? driver?.report : undefined;
    if (report) drawOverlay(pen(report.origin), report.inspection, shown);
  }
}
