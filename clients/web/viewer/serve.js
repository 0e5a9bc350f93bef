// Serves the live viewer, with a daemon for it. `./dev view` runs this.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { buildPage } from "./bundle.js";
import { Daemon } from "./daemon.js";
import { modelFiles, sampleFiles } from "./models.js";
import { Site } from "./site.js";

const USAGE = `Usage: ./dev view [FILE] [OPTION]...

Serves a page that simulates FILE (.glb, .gltf or .vrm), or else the sample, live.

  --physics FILE     The physics document; by default the .sinew.json beside FILE, or a new one
  --port N           The page's port on 127.0.0.1; by default a free one
  --listen ADDRESS   Another address for the viewer's daemon, for clients whose rigs to watch
  --server ADDRESS   Use the running daemon at ws:HOST:PORT instead of starting one
  --token-file FILE  The daemon's token; by default $SINEW_TOKEN_FILE`;

const build = process.env.SINEW_BUILD ?? fileURLToPath(new URL("../../../build", import.meta.url));

function parseCommandLine() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      physics: { type: "string" },
      port: { type: "string", default: "0" },
      listen: { type: "string", multiple: true, default: [] },
      server: { type: "string" },
      "token-file": { type: "string", default: process.env.SINEW_TOKEN_FILE ?? "" },
      help: { type: "boolean", short: "h" },
    },
  });
  const faults = {
    "give at most one FILE": positionals.length > 1,
    "--physics needs a FILE": values.physics !== undefined && positionals.length === 0,
    "--port takes a number up to 65535": !/^\d+$/.test(values.port) || Number(values.port) > 65535,
    "--server takes ws:HOST:PORT": values.server !== undefined && !/^wss?:./.test(values.server),
    "--listen cannot go with --server": values.server !== undefined && values.listen.length > 0,
  };
  for (const [fault, found] of Object.entries(faults)) if (found) throw new Error(fault);
  return { ...values, file: positionals.at(0) };
}

/** @typedef {ReturnType<typeof parseCommandLine>} Options */

/**
 * @param {Options} options
 * @param {string[]} origins
 * @param {string} scratch
 */
async function startDaemon({ listen, "token-file": tokenFile }, origins, scratch) {
  const addresses = listen.length > 0 ? listen : [`unix:${join(scratch, "sinewd.sock")}`];
  const daemon = new Daemon(process.env.SINEWD ?? join(build, "server/sinewd"), [
    ...addresses.flatMap((address) => ["--listen", address]),
    ...origins.flatMap((origin) => ["--allow-origin", origin]),
    ...(tokenFile ? ["--token-file", tokenFile] : []),
  ]);
  process.on("exit", () => daemon.stop());
  await daemon.start();
  return daemon.address;
}

/** @param {Options} options */
async function serve(options) {
  const scratch = mkdtempSync(join(tmpdir(), "sinew-view-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

  const { file, physics, port, "token-file": tokenFile } = options;
  const token = tokenFile && readFileSync(tokenFile, "utf8").trim();
  const [page, files] = await Promise.all([
    buildPage(true),
    file === undefined
      ? sampleFiles(join(build, "clients/cli/sinew"), scratch)
      : modelFiles(resolve(file), physics),
  ]);
  const site = new Site(page, files);
  const server = createServer((request, response) => void site.answer(request, response));
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
  const bound = /** @type {import("node:net").AddressInfo} */ (server.address()).port;
  site.origins = [`http://127.0.0.1:${bound}`, `http://localhost:${bound}`];
  site.daemonAddress = options.server ?? (await startDaemon(options, site.origins, scratch));

  // A fragment never reaches a server, so the port gives the token to nobody.
  const fragment = token && `#token=${encodeURIComponent(token)}`;
  console.log(`Open ${site.origins[0]}/${fragment} in a browser. Ctrl+C stops the viewer.`);
}

/**
 * @param {unknown} error
 * @param {string} advice
 * @param {number} code
 * @returns {never}
 */
function quit(error, advice, code) {
  console.error(`view: ${error instanceof Error ? error.message : String(error)}${advice}`);
  process.exit(code);
}

try {
  const options = parseCommandLine();
  if (options.help) console.log(USAGE);
  else await serve(options).catch((error) => quit(error, "", 1));
} catch (error) {
  quit(error, `\n\n${USAGE}`, 2);
}
