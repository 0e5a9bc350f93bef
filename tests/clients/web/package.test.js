import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { launchBrowser, openPage, serveScript } from "./support/browser.js";
import { root, sample, scratch, startDaemon } from "./support/processes.js";

const app = join(scratch, "app");
const run = (program, words, cwd = app) => execFileSync(program, words, { cwd, encoding: "utf8" });

function installed(name) {
  const { version } = JSON.parse(readFileSync(join(root, "node_modules", name, "package.json")));
  return `${name}@${version}`;
}

test("the packed package installs elsewhere, and runs the manual's example", async (t) => {
  mkdirSync(app);
  const packing = ["pack", "--silent", "-w", "clients/web", "--pack-destination", app];
  const archive = run("npm", packing, root).trim();
  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  const quietly = ["--silent", "--prefer-offline", "--no-audit", "--no-fund"];
  run("npm", ["install", ...quietly, `./${archive}`, ...["three", "@types/three"].map(installed)]);

  const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(root, "docs/web.md"), "utf8"));
  const program = `
    import { PerspectiveCamera, Scene, WebGLRenderer } from "three";
    const [renderer, scene, camera] = [new WebGLRenderer(), new Scene(), new PerspectiveCamera()];
    ${example.replace('"ws:127.0.0.1:7480"', "location.hash.slice(1)")}
    Object.assign(window, { rig, gltf });`;
  writeFileSync(join(app, "main.ts"), program);
  const strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  run(join(root, "node_modules/.bin/tsc"), [...strictly, "--skipLibCheck", "main.ts"]);

  const origin = await serveScript(join(app, "main.ts"), {
    "sample.glb": readFileSync(sample().path),
    "sample.sinew.json": JSON.stringify(sample().physics),
  });
  const daemon = await startDaemon(t, origin);
  const browser = await launchBrowser();
  const page = await openPage(t, browser, `${origin}/#${daemon.address}`);
  t.after(() => browser.close());
  await page.waitForFunction(() => window.rig?.latency);
  const [held, outputs] = await page.evaluate(() => [
    window.gltf.scene.getObjectsByProperty("matrixAutoUpdate", false).length,
    window.rig.info.outputs.length,
  ]);
  assert.ok(outputs > 20);
  assert.equal(held, outputs);
});
