// The character on show: its files, and a physics document for it.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";

/**
 * @typedef {object} Model
 * @property {string} id
 * @property {string} name of its main file
 * @property {Map<string, string>} files paths, by the URIs that the page asks for
 * @property {string} [physics] the URI of its document
 * @property {string} [note] on where the document came from
 */

const MODEL_ENDING = /\.(glb|gltf|vrm|vrma)$/i;
const GLB_HEADER_BYTES = 20;

/**
 * The files that an asset refers to.
 * @param {Buffer} content
 */
function urisOf(content) {
  const isBinary = content.toString("latin1", 0, 4) === "glTF";
  try {
    const text = isBinary
      ? content.subarray(GLB_HEADER_BYTES, GLB_HEADER_BYTES + content.readUInt32LE(12))
      : content;
    /** @type {(text: string) => Record<string, {uri?: string}[] | undefined>} */
    const parse = JSON.parse;
    const { buffers = [], images = [] } = parse(new TextDecoder().decode(text));
    return [...buffers, ...images].flatMap(({ uri }) =>
      uri === undefined || uri.startsWith("data:") ? [] : [decodeURIComponent(uri)],
    );
  } catch {
    // The page's loader will say what is wrong with it.
    return [];
  }
}

/**
 * Only what the asset lists is served, and only from within its folder. Dropped files arrive
 * without their subfolders, so a file is also looked for by its bare name.
 * @param {string} path
 */
async function filesOf(path) {
  const folder = await realpath(dirname(path));
  const files = new Map([[basename(path), path]]);
  for (const uri of urisOf(await readFile(path))) {
    const found = [resolve(folder, uri), join(folder, basename(uri))].find(existsSync);
    if (found && (await realpath(found)).startsWith(folder + sep)) {
      files.set(join(uri), found);
    }
  }
  return files;
}

export class Models {
  /**
   * @param {string} sinew the command
   * @param {string} scratch a folder of its own
   */
  constructor(sinew, scratch) {
    this.sinew = sinew;
    this.scratch = scratch;
  }

  /**
   * @param {string[]} words
   * @returns {Promise<void>}
   */
  #run(...words) {
    return new Promise((done, fail) => {
      execFile(this.sinew, words, (error, _, complaint) => {
        if (error) fail(new Error(complaint.trim() || error.message));
        else done();
      });
    });
  }

  async #newFolder() {
    const folder = join(this.scratch, randomUUID());
    await mkdir(folder);
    return folder;
  }

  async sample() {
    const path = join(await this.#newFolder(), "sample.glb");
    await this.#run("sample", "-o", path);
    return this.open(path);
  }

  /**
   * @param {string} path
   * @param {string} [document] by default the one beside the file, or else a new one
   * @returns {Promise<Model>}
   */
  async open(path, document) {
    if (!MODEL_ENDING.test(path)) throw new Error(`${path}: expected a .glb, .gltf or .vrm file`);
    /** @type {Model} */
    const model = { id: randomUUID(), name: basename(path), files: await filesOf(path) };
    const beside = path.replace(MODEL_ENDING, ".sinew.json");
    document ??= existsSync(beside) ? beside : await this.#guessPhysics(path, model);
    if (document !== undefined) {
      model.physics = basename(document);
      model.files.set(model.physics, await realpath(document));
    }
    return model;
  }

  /**
   * @param {string} path
   * @param {Model} model
   */
  async #guessPhysics(path, model) {
    const name = model.name.replace(MODEL_ENDING, ".sinew.json");
    const document = join(await this.#newFolder(), name);
    try {
      await this.#run("init", path, "-o", document);
      model.note = "It has no physics document, so sinew init made one.";
      return document;
    } catch (error) {
      const cause = /** @type {Error} */ (error).message.replaceAll(dirname(path) + sep, "");
      model.note = `It has no physics document, and none could be made: ${cause}`;
      return undefined;
    }
  }

  /** @param {File[]} files dropped on the page */
  async receive(files) {
    const folder = await this.#newFolder();
    const paths = files.map((file) => join(folder, basename(file.name)));
    const main = paths.find((path) => MODEL_ENDING.test(path));
    if (!main) throw new Error("Expected a .glb, .gltf or .vrm file, or a .sinew.json document.");
    for (const [index, file] of files.entries()) await writeFile(paths[index], file.stream());
    return this.open(
      main,
      paths.find((path) => /\.json$/i.test(path) && !path.endsWith(".schema.json")),
    );
  }
}
