// Sorts files into a character, clips and a document, and gives them to the viewer.
import { Character, hasMeshes, isVrmClip } from "./character.js";
import { parseDocument } from "./document.js";
import { type Asset, isAsset, isDocument, loadAsset } from "./files.js";
import { notify } from "./notices.js";
import { keepFiles } from "./storage.js";
import type { Viewer } from "./viewer.js";

const namesOf = (files: File[]): string => files.map(({ name }) => name).join(", ");

export class Opener {
  readonly #viewer: Viewer;
  /** They stay for the next character that can play them. */
  #clipFiles: Asset[] = [];
  #served = new Set<File>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(viewer: Viewer) {
    this.#viewer = viewer;
  }

  /** At the start: what this tab had, and where that has no character, the server's. */
  async resume(kept: File[], served: () => Promise<File[]>): Promise<void> {
    await this.#inTurn(() => this.#open(kept, false));
    await this.#inTurn(async () => {
      if (this.#viewer.piece) return;
      this.#served = new Set(await served());
      await this.#open([...this.#served], false);
    });
  }

  receive(files: File[]): Promise<void> {
    return this.#inTurn(async () => {
      notify("file");
      await this.#open(files, true);
      const own = this.#viewer.piece?.character.asset.files.filter(
        (file) => !this.#served.has(file),
      );
      await keepFiles([...(own ?? []), ...this.#clipFiles.flatMap(({ files }) => files)]).catch(
        () =>
          notify("storage", "This browser cannot keep the files: after a reload, drop them again."),
      );
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return (this.#turn = this.#turn.then(work).catch((error) => notify("file", error)));
  }

  /** A file without meshes is a clip, if the character can play it, and else a bare skeleton. */
  #chooseCharacter(assets: Asset[]): Asset | undefined {
    const shown = this.#viewer.piece?.character;
    const candidates = assets.filter((asset) => !isVrmClip(asset));
    return (
      candidates.find(hasMeshes) ?? candidates.find((asset) => !shown?.clipsFrom(asset).length)
    );
  }

  /** If a file cannot be read, nothing changes. */
  async #open(files: File[], isDropped: boolean): Promise<void> {
    if (files.length === 0) return;
    const viewer = this.#viewer;
    const document = files.find(isDocument);
    if (!document && !files.some(isAsset)) {
      throw new Error(
        `${namesOf(files)}: expected a .glb, .gltf, .vrm or .vrma file, or a .sinew.json document`,
      );
    }
    const assets = await Promise.all(
      files.filter(isAsset).map((file) => loadAsset(file, files, viewer.stage.renderer)),
    );
    const main = this.#chooseCharacter(assets);
    const notes = assets.flatMap(({ files: [file], missing }) =>
      missing.length > 0 ? `${file.name} lacks ${missing.join(", ")}.` : [],
    );
    let fault: unknown;
    const physics = await document
      ?.arrayBuffer()
      .then((content) => parseDocument(document.name, content))
      .catch((error: unknown) => void (fault = error));

    if (main && !viewer.mayLeave()) return;
    if (main) notes.push(...(await viewer.open(new Character(main), physics, isDropped)));
    else if (document && physics) notes.push(await viewer.load(physics, document.name));
    const others = assets.filter((asset) => asset !== main);
    notes.push(...this.#giveClips(others, main !== undefined));
    const used = new Set([document, ...assets.flatMap((asset) => asset.files)]);
    const unused = files.filter((file) => !used.has(file));
    if (isDropped && unused.length > 0) notes.push(`Not used: ${namesOf(unused)}.`);
    notify("file", fault ?? notes.filter(Boolean).join("\n"));
  }

  #giveClips(fresh: Asset[], isNewCharacter: boolean): string[] {
    const names = new Set(fresh.map(({ files }) => files[0].name));
    const all = [...this.#clipFiles.filter(({ files }) => !names.has(files[0].name)), ...fresh];
    const character = this.#viewer.piece?.character;
    if (!character) {
      this.#clipFiles = all;
      return fresh.length > 0 ? ["Now drop a VRM avatar, to play it."] : [];
    }
    const clips = new Map(all.map((asset) => [asset, character.clipsFrom(asset)]));
    const fits = (asset: Asset): boolean => Boolean(clips.get(asset)?.length);
    this.#clipFiles = all.filter((asset) => fits(asset) || isVrmClip(asset));
    if (isNewCharacter || fresh.some(fits)) {
      this.#viewer.offerClips([...clips.values()].flat(), fresh.some(fits));
    }
    const shown = character.asset.files[0].name;
    return fresh
      .filter((asset) => !fits(asset))
      .map((asset) => {
        const cause = isVrmClip(asset)
          ? "a VRM animation needs a VRM avatar"
          : "it has no clip for these bones";
        return `${shown} cannot play ${asset.files[0].name}: ${cause}.`;
      });
  }
}
