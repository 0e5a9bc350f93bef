// The files of the character that the server offers.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { promisify } from "node:util";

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
 * Only what the asset lists is served, and only from within its folder.
 * @param {string} path
 */
async function filesOf(path) {
  const folder = await realpath(dirname(path));
  const files = new Map([[basename(path), path]]);
  for (const uri of urisOf(await readFile(path))) {
    const found = resolve(folder, uri);
    if (existsSync(found) && (await realpath(found)).startsWith(folder + sep)) {
      files.set(join(uri), found);
    }
  }
  return files;
}

/**
 * Paths, by the names that the page asks for.
 * @param {string} path
 * @param {string} [document] by default the one beside the file, if there is one
 */
export async function modelFiles(path, document) {
  if (!MODEL_ENDING.test(path)) throw new Error(`${path}: expected a .glb, .gltf or .vrm file`);
  const files = await filesOf(path);
  const beside = path.replace(MODEL_ENDING, ".sinew.json");
  document ??= existsSync(beside) ? beside : undefined;
  if (document !== undefined) files.set(basename(beside), await realpath(document));
  return files;
}

/**
 * @param {string} sinew the command
 * @param {string} scratch a folder to write to
 */
export async function sampleFiles(sinew, scratch) {
  const path = join(scratch, "sample.glb");
  await promisify(execFile)(sinew, ["sample", "-o", path]);
  return modelFiles(path);
}
