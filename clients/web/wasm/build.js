// Builds the WebAssembly module, and writes it as `module.js`. With --optional, a machine that lacks
// the tools gets a module that says so when it is used.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = resolve(here, "../../..");
const folder = `${resolve(root, process.env.SINEW_BUILD ?? "build")}-wasm`;
const output = join(here, "module.js");

// Where ./dev installs it, if the machine has none.
process.env.PATH += delimiter + join(root, ".cache/emscripten/bin");

/**
 * @param {string} program
 * @param {string[]} words
 */
const answerOf = (program, ...words) => {
  const { status, stdout } = spawnSync(program, words, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
};

/**
 * Silent unless it fails.
 * @param {string} program
 * @param {string[]} words
 */
function run(program, ...words) {
  try {
    execFileSync(program, words, { encoding: "utf8", maxBuffer: Infinity });
  } catch (error) {
    console.error(/** @type {{stdout: string}} */ (error).stdout);
    process.exit(1);
  }
}

/** @param {string} headers the folder with msgpack.h */
function build(headers) {
  if (!existsSync(join(folder, "build.ninja"))) {
    // A copy, since the system's other headers must stay out of sight.
    const include = join(folder, "include");
    for (const name of ["msgpack.h", "msgpack"]) {
      cpSync(join(headers, name), join(include, name), { recursive: true });
    }
    const flags = JSON.stringify(["-msimd128", `-isystem${include}`, "-Wno-unknown-pragmas"]);
    const machine = ["--cross-file", join(here, "emscripten.ini")];
    run("meson", "setup", folder, root, ...machine, `-Dc_args=${flags}`);
  }
  run("ninja", "-C", folder, "clients/web/wasm/sinew.wasm");
  return readFileSync(join(folder, "clients/web/wasm/sinew.wasm"));
}

/**
 * @param {string} packed
 * @param {string} missing
 */
function write(packed, missing) {
  const exports = Object.entries({ packed, missing });
  const lines = exports.map(([name, text]) => `export const ${name} = ${JSON.stringify(text)};\n`);
  writeFileSync(output, lines.join(""));
}

const headers = ["msgpack-c", "msgpack"]
  .map((name) => answerOf("pkg-config", "--variable=includedir", name))
  .find(Boolean);
const needs = {
  "Emscripten (emcc)": answerOf("emcc", "--version"),
  meson: answerOf("meson", "--version"),
  ninja: answerOf("ninja", "--version"),
  "msgpack-c's headers, through pkg-config": headers,
};
const missing = Object.entries(needs).flatMap(([name, found]) => (found ? [] : [name]));

if (headers && missing.length === 0) {
  write(gzipSync(build(headers), { level: 9 }).toString("base64"), "");
} else {
  console.error(`sinew-three: its WebAssembly module needs ${missing.join(", ")}`);
  if (!process.argv.includes("--optional")) process.exit(1);
  if (!existsSync(output)) write("", missing.join(", "));
}
