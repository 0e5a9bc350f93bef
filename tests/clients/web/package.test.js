import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { launchBrowser, openPage, serveScript } from "./support/browser.js";
import { root, sample, scratch } from "./support/processes.js";

const app = join(scratch, "app");
const run = (program, words, cwd = app) => execFileSync(program, words, { cwd, encoding: "utf8" });

function installed(name) {
  const { version } = JSON.parse(readFileSync(join(root, "node_modules", name, "package.json")));
  return `${name}@${version}`;
}

const quietly = ["--silent", "--prefer-offline", "--no-audit", "--no-fund"];

function install(folder, source, env) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  execFileSync(
    "npm",
    ["install", ...quietly, source, ...["three", "@types/three"].map(installed)],
    { cwd: folder, env },
  );
}

/** A repository of the sources as they are now, committed or not. */
function snapshot() {
  const folder = join(scratch, "repository");
  const listed = run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], root);
  for (const path of listed.split("\0").filter((path) => path && existsSync(join(root, path)))) {
    cpSync(join(root, path), join(folder, path), { verbatimSymlinks: true });
  }
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  for (const words of [
    ["init", "--initial-branch=main"],
    ["add", "."],
    [...author, "commit", "-m", "Test"],
  ])
    run("git", [...words], folder);
  return `git+${pathToFileURL(folder)}`;
}

function greetFromNode(folder) {
  const script = `
    import { SinewClient } from "sinew-three";
    const hello = new SinewClient().call("hello", { protocol: 1 });
    console.log(await hello.then(({ server }) => server, ({ message }) => message));`;
  return run(process.execPath, ["--input-type=module", "--eval", script], folder);
}

test("from git, it builds its module with Emscripten, and says what is missing without", () => {
  const [source, { PATH }] = [snapshot(), process.env];
  const tools = `${PATH}${delimiter}${join(root, ".cache/emscripten/bin")}`;
  install(join(scratch, "with"), source, { ...process.env, SINEW_BUILD: undefined, PATH: tools });
  assert.match(greetFromNode(join(scratch, "with")), /^sinewd \d/);

  // Emscripten may share its folder with the system's tools, so one that fails stands in for none.
  const broken = join(scratch, "broken");
  mkdirSync(broken);
  symlinkSync("/bin/false", join(broken, "emcc"));
  install(join(scratch, "without"), source, { ...process.env, PATH: broken + delimiter + PATH });
  assert.match(
    greetFromNode(join(scratch, "without")),
    /lacked Emscripten \(emcc\).*daemon's address/,
  );
});

test("the packed package installs elsewhere, and runs the manual's example", async (t) => {
  const packing = ["pack", "--silent", "-w", "clients/web", "--pack-destination", scratch];
  install(app, join(scratch, run("npm", packing, root).trim()));
  assert.match(greetFromNode(app), /^sinewd \d/);

  const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(root, "docs/web.md"), "utf8"));
  const program = `
    import { PerspectiveCamera, Scene, WebGLRenderer } from "three";
    const [renderer, scene, camera] = [new WebGLRenderer(), new Scene(), new PerspectiveCamera()];
    ${example}
    Object.assign(window, { rig, gltf });`;
  writeFileSync(join(app, "main.ts"), program);
  const strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  run(join(root, "node_modules/.bin/tsc"), [...strictly, "--skipLibCheck", "main.ts"]);

  const origin = await serveScript(join(app, "main.ts"), {
    "sample.glb": readFileSync(sample().path),
    "sample.sinew.json": JSON.stringify(sample().physics),
  });
  const browser = await launchBrowser();
  const page = await openPage(t, browser, origin);
  t.after(() => browser.close());
  await page.waitForFunction(() => window.rig?.latency);
  const [held, outputs] = await page.evaluate(() => [
    window.gltf.scene.getObjectsByProperty("matrixAutoUpdate", false).length,
    window.rig.info.outputs.length,
  ]);
  assert.ok(outputs > 20);
  assert.equal(held, outputs);
});
