// Real daemons and commands, in a scratch folder that ends with the test file.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { decodeMultiStream, encode } from "@msgpack/msgpack";

export const root = fileURLToPath(new URL("../../../..", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "sinew-web-"));
export const build = resolve(process.env.SINEW_BUILD ?? join(root, "build"));
export const assets = resolve(process.env.SINEW_ASSETS ?? join(root, "../shared/assets"));
export const needsAssets = { skip: !existsSync(assets) && "no real characters: set SINEW_ASSETS" };

const environment = { ...process.env, SINEW_BUILD: build, SINEW_TOKEN_FILE: undefined };
const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill();
  rmSync(scratch, { recursive: true, force: true });
});

export function sinew(...words) {
  const options = { cwd: scratch, env: environment, stdio: "pipe", encoding: "utf8" };
  return execFileSync(join(build, "clients/cli/sinew"), words, options);
}

/** Resolves with the process, its output so far, and the match, once a line matches `ready`. */
export function start(program, words, ready) {
  const child = spawn(program, words, { env: environment, cwd: scratch });
  const lines = [];
  const closed = once(child, "close");
  running.add(child);
  const stop = (signal) => {
    child.kill(signal);
    return closed;
  };
  return new Promise((done, fail) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        const match = ready.exec(line);
        if (match) done({ child, lines, match, stop });
      });
    }
    closed.then(() => fail(new Error(`it ended early:\n${lines.join("\n")}`)), fail);
  });
}

let socketCount = 0;

/** A daemon on a Unix socket and a WebSocket, which ends with the test `t`. */
export async function startDaemon(t, origin, flags = [], address = "ws:127.0.0.1:0") {
  const path = join(scratch, `${socketCount++}.sock`);
  const words = ["--listen", `unix:${path}`, "--listen", address, "--allow-origin", origin];
  const program = join(build, "server/sinewd");
  const daemon = await start(program, [...words, ...flags], /listening on (ws:[\d.]+:\d+)/);
  t.after(() => daemon.stop("SIGKILL"));
  return { ...daemon, path, address: daemon.match[1] };
}

/** Calls over a Unix socket, one at a time, with none of the package's code. */
export function unixClient(t, path) {
  const socket = connect(path);
  const replies = decodeMultiStream(socket);
  t.after(() => socket.destroy());
  const notifications = [];
  const call = async (method, params = {}) => {
    socket.write(encode([0, 1, method, [params]]));
    for (;;) {
      const [kind, ...parts] = (await replies.next()).value;
      if (kind === 2) notifications.push(parts[1][0]);
      else if (parts[1]) throw new Error(parts[1].message);
      else return parts[2];
    }
  };
  return Object.assign(call, { notifications });
}

/** The sample character's file, and its document. */
export function sample() {
  const path = join(scratch, "sample.glb");
  if (!existsSync(path)) sinew("sample", "-o", path);
  return { path, physics: JSON.parse(readFileSync(join(scratch, "sample.sinew.json"), "utf8")) };
}
