import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { basename, join } from "node:path";
import { after, test } from "node:test";

import { eventually, launchBrowser, openPage } from "./support/browser.js";
import {
  assets,
  needsAssets,
  root,
  sample,
  scratch,
  sinew,
  start,
  unixClient,
} from "./support/processes.js";

const socketPath = join(scratch, "viewer.sock");
const script = join(root, "clients/web/viewer/serve.js");
const server = await start(
  process.execPath,
  [script, "--listen", `unix:${socketPath}`],
  /Open (\S+)/,
);
const [, url] = server.match;
const browser = await launchBrowser();
after(() => Promise.all([browser.close(), server.stop()]));

const SMALL = { width: 760, height: 360 };
const status = (page, text) => page.locator("#status", { hasText: text }).waitFor();
const setting = (page, key, type) => page.locator(`[aria-label="${key}"][type=${type}]`);

function hasOverlay() {
  const sheet = document.getElementById("overlay");
  return sheet.getContext("2d").getImageData(0, 0, sheet.width, sheet.height).data.some(Boolean);
}

async function openViewer(t) {
  const page = await openPage(t, browser, url, SMALL);
  await status(page, "simulating");
  return page;
}

/** Gathers the frames of the page's rig, as any other client of the daemon would see them. */
async function eavesdrop(t, page) {
  const name = /“(.*)”/.exec(await page.locator("#rigs", { hasText: "“" }).textContent())[1];
  const call = unixClient(t, socketPath);
  const { bones, outputs } = await call("rig.subscribe", { name });
  const floats = (bin) => new Float32Array(new Uint8Array(bin).buffer);
  return async () => {
    call.notifications.length = 0;
    await eventually(
      () => call("hello", { protocol: 1 }).then(() => call.notifications.length),
      "a frame comes",
    );
    const { pose, transforms, origin } = call.notifications.at(-1);
    const [animated, simulated] = [floats(pose), floats(transforms)];
    const departures = outputs.flatMap((bone, output) => {
      if (!/skirt/i.test(bones[bone].name)) return [];
      return [3, 4, 5].map((at) =>
        Math.abs(simulated[10 * output + at] - animated[10 * bone + at]),
      );
    });
    assert.ok(departures.length > 0);
    return { skirtDeparture: Math.max(...departures), origin };
  };
}

async function drop(page, files) {
  const carried = Object.entries(files).map(([name, content]) => [
    name,
    Buffer.from(content).toString("base64"),
  ]);
  await page.evaluate((carried) => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of carried) {
      const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], name));
    }
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, carried);
}

async function savedDocument(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  return JSON.parse(readFileSync(await download.path(), "utf8"));
}

test("the skirt moves, a slider changes its motion, and the saved document bakes", async (t) => {
  const page = await openViewer(t);
  const look = await eavesdrop(t, page);
  const first = await eventually(async () => {
    const { skirtDeparture } = await look();
    return skirtDeparture > 0.02 && skirtDeparture;
  }, "the skirt leaves its animation");
  await eventually(
    async () => Math.abs((await look()).skirtDeparture - first) > 0.01,
    "it moves on",
  );
  await page.locator("#solve", { hasText: /\d ms/ }).waitFor();
  await page.locator("#round-trip", { hasText: /\d ms/ }).waitFor();

  await page.check("#debug");
  await page.waitForFunction(hasOverlay);
  await page.uncheck("#debug");

  await setting(page, "influence", "range").fill("0");
  await eventually(async () => (await look()).skirtDeparture === 0, "the slider acts");
  await setting(page, "stiffness", "text").fill("7");
  await setting(page, "stiffness", "text").press("Enter");
  await page.locator("#notices .error", { hasText: "stiffness" }).waitFor();

  const saved = await savedDocument(page);
  const { physics, path } = sample();
  assert.deepEqual(saved, {
    ...physics,
    chains: physics.chains.map((chain) => ({ ...chain, influence: 0 })),
  });
  writeFileSync(join(scratch, "saved.sinew.json"), JSON.stringify(saved));
  sinew("bake", path, "--physics", "saved.sinew.json", "-o", "saved.glb");

  await page.uncheck("#physics");
  await status(page, "idle");
});

test("a second page follows the first, which is dragged about", async (t) => {
  const first = await openViewer(t);
  await first.selectOption("#clip", "Rest pose");
  const second = await openViewer(t);
  await second.locator("#rigs button", { hasText: "sample" }).click();
  await status(second, "watching");

  // Where the character is drawn, across the second page's picture.
  const middle = () =>
    second.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const scene = document.getElementById("scene");
      const context = new OffscreenCanvas(scene.width, scene.height).getContext("2d");
      context.drawImage(scene, 0, 0);
      const { data } = context.getImageData(0, 0, scene.width, scene.height);
      const solid = [...Array(data.length / 4).keys()].filter(
        (pixel) => data[4 * pixel + 3] === 255,
      );
      return solid.reduce((sum, pixel) => sum + (pixel % scene.width), 0) / solid.length;
    });
  const before = await middle();
  const { x, y, width, height } = await first.locator("#overlay").boundingBox();
  await first.mouse.move(x + width / 2, y + height / 2);
  await first.mouse.down();
  await first.mouse.move(x + width / 2 + 60, y + height / 2, { steps: 3 });
  await first.mouse.up();
  await eventually(
    async () => Math.abs((await middle()) - before - 60) < 15,
    "the second page shows the move",
  );
});

test("a rig with another skeleton is watched as bare bones", async (t) => {
  const call = unixClient(t, socketPath);
  const bones = ["a", "b", "c", "d"].map((name, index) => ({
    name,
    parent: index - 1,
    translation: [0, 0, 1],
    rotation: [0, 0, 0, 1],
    scale: [1, 1, 1],
  }));
  const name = "<b>from Blender</b>";
  const { rig } = await call("rig.create", { bones, name, physics: { chains: [{ start: "c" }] } });
  const pose = new Float32Array(bones.flatMap(() => [0, 0, 1, 0, 0, 0, 1, 1, 1, 1]));
  const page = await openViewer(t);
  await page.locator("#rigs button", { hasText: name }).click();
  await eventually(async () => {
    await call("rig.step", { rig, dt: 0.01, pose });
    return page.evaluate(hasOverlay);
  }, "its bones are drawn");
  await status(page, "watching");
  await page.locator("#rigs button", { hasText: name }).click();
  await status(page, "simulating");
});

test("a killed daemon is restarted, and the page picks it up with its tuning", async (t) => {
  const page = await openViewer(t);
  await setting(page, "influence", "range").fill("0");
  const [, pid] = /process (\d+)/.exec(
    server.lines.findLast((line) => line.includes("as process")),
  );
  const away = status(page, "away");
  process.kill(Number(pid), "SIGKILL");
  await away;
  await status(page, "simulating");
  assert.equal((await (await eavesdrop(t, page))()).skirtDeparture, 0);
});

test("dropped files: a broken one, one without a document, and a document alone", async (t) => {
  const page = await openViewer(t);
  const content = readFileSync(sample().path);
  await drop(page, { "cut.glb": content.subarray(0, 300) });
  await page.locator("#notices .error", { hasText: "cut.glb" }).waitFor();
  assert.equal(await page.textContent("#title"), "sample.glb");
  assert.equal(
    await page.evaluate(() => fetch("session").then(async (reply) => (await reply.json()).name)),
    "sample.glb",
  );

  const name = "<img src=x> 100% #1.glb";
  await drop(page, { [name]: content });
  await page.locator("#title", { hasText: name }).waitFor();
  await status(page, "simulating");
  assert.ok((await savedDocument(page)).chains.length > 5);

  const { start } = sample().physics.chains[0];
  const text = `\ufeff// mine\r\n{"chains": [{"name": "a // b,]", "start": "${start}",},],}`;
  await drop(page, { "mine.sinew.json": Buffer.from(text, "utf16le") });
  await page.selectOption("#subject", "Chain a // b,]");
  await drop(page, { "bad.json": '{"chains": 3}' });
  await page.locator("#notices .error", { hasText: "bad.json: chains must be a list" }).waitFor();
  assert.deepEqual(await savedDocument(page), { chains: [{ name: "a // b,]", start }] });
});

test("real characters get chains when they are dropped", needsAssets, async (t) => {
  const page = await openViewer(t);
  for (const paths of [
    ["gltf/Fox/Fox.gltf", "gltf/Fox/Fox.bin", "gltf/Fox/Texture.png"],
    ["vrm/sphere-collider.gltf", "vrm/sphere_mesh.bin"],
  ]) {
    await drop(
      page,
      Object.fromEntries(paths.map((path) => [basename(path), readFileSync(join(assets, path))])),
    );
    await page.locator("#title", { hasText: basename(paths[0]) }).waitFor();
    await page.locator("#notices", { hasText: "sinew init made one" }).waitFor();
    await status(page, "simulating");
    assert.equal(await page.locator("#notices .error").count(), 0);
  }
});

test("the server answers only its own page, with only the character's files", async () => {
  const statusOf = (path, headers) =>
    new Promise((done) =>
      get(new URL(url), { path, headers }, (reply) => done(reply.resume().statusCode)),
    );
  const { folder, name } = await (await fetch(`${url}session`)).json();
  assert.equal(await statusOf(`/${folder}${encodeURIComponent(name)}`), 200);
  assert.equal(await statusOf(`/${folder}..%2fsinewd.sock`), 404);
  assert.equal(await statusOf("/session", { origin: "http://example.test" }), 403);
  assert.equal(await statusOf("/session", { host: "example.test" }), 403);
});
