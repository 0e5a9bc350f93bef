import assert from "node:assert/strict";
import { get } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";

import { eventually, launchBrowser, openPage } from "./support/browser.js";
import { root, sample, scratch, start, unixClient } from "./support/processes.js";
import {
  drag,
  drop,
  dropSample,
  hasOverlay,
  look,
  middleOf,
  notice,
  savedDocument,
  setting,
  shinOf,
  SMALL,
  status,
  type,
} from "./support/viewer.js";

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

const daemonIs = (page, text) => page.locator("#daemon", { hasText: text }).waitFor();

async function openViewer(t, profile = browser) {
  const page = await openPage(t, profile, url, SMALL);
  await status(page, "simulating");
  return page;
}

/** Gathers the frames of the page's rig, as any other client of the daemon would see them. */
async function eavesdrop(t, page) {
  const name = /“(.*)”/.exec(await page.locator("#rigs", { hasText: "“" }).textContent())[1];
  const call = unixClient(t, socketPath);
  const { bones, outputs } = await eventually(
    () =>
      call("rig.subscribe", { name }).then(
        (rig) => rig.outputs.length > 0 && rig,
        () => false,
      ),
    "the daemon has the rig",
  );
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

test("the skirt moves, and a slider changes its motion for those who watch too", async (t) => {
  const page = await openViewer(t);
  const listen = await eavesdrop(t, page);
  await eventually(
    async () => (await listen()).skirtDeparture > 0.02,
    "the skirt leaves its animation",
  );
  await page.locator("#solve", { hasText: /\d ms/ }).waitFor();
  assert.deepEqual(await savedDocument(page), sample().physics);
  await setting(page, "influence", "range").fill("0");
  await eventually(async () => (await listen()).skirtDeparture === 0, "the slider acts");
});

test("a second tab watches the first", async (t) => {
  const profile = await browser.newContext();
  const first = await openViewer(t, profile);
  await first.selectOption("#clip", "Rest pose");
  const second = await openViewer(t, profile);
  await second.locator("#rigs button", { hasText: "sample" }).click();
  await status(second, "watching");
  const middle = async () => middleOf((await look(second)).mesh);

  await t.test("which is dragged about", async () => {
    const before = await middle();
    await drag(first, await shinOf(first), 60);
    await first.mouse.up();
    await eventually(
      async () => Math.abs((await middle()) - before - 60) < 15,
      "the second shows it",
    );
  });

  await t.test("and says why it shows only bones", async () => {
    await second.check("#debug");
    await notice(second, "Only its owner");
    await second.waitForFunction(hasOverlay);
    await second.uncheck("#debug");
  });

  await t.test("and refuses a bad document meanwhile", async () => {
    await drop(second, { "bad.json": '{"chains": [{"start": "nose"}]}' });
    await notice(second, "nose");
    assert.deepEqual(await savedDocument(second), sample().physics);
  });

  await t.test("whose physics is turned off and on", async () => {
    await first.uncheck("#physics");
    await status(second, "stopped");
    await notice(second, "not being simulated");
    await first.check("#physics");
    await status(second, "watching");
  });

  await t.test("which is reloaded", async () => {
    await Promise.all([status(second, "waiting"), first.reload()]);
    await status(second, "watching");
  });

  await t.test("which goes to the background", async () => {
    await first.evaluate(() => (window.isHidden = true));
    await new Promise((done) => setTimeout(done, 2000));
    const seen = new Set();
    await eventually(async () => seen.add(await middle()).size > 3, "the clip goes on");
    await status(second, "watching");
    await first.evaluate(() => (window.isHidden = false));
  });

  await t.test("and each keeps its own character through a reload", async () => {
    await dropSample(second, "other.glb");
    await second.waitForFunction(() => sessionStorage.getItem("sinew files"));
    for (const [page, name] of [
      [first, "sample.glb"],
      [second, "other.glb"],
    ]) {
      await page.reload();
      await status(page, "simulating");
      assert.equal(await page.textContent("#title"), name);
    }
  });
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

test("while the daemon is away the page goes on, and a new one gets its tuning", async (t) => {
  const page = await openViewer(t);
  await daemonIs(page, "connected");
  const [, pid] = /process (\d+)/.exec(
    server.lines.findLast((line) => line.includes("as process")),
  );
  // Stopped, the server cannot start another.
  server.child.kill("SIGSTOP");
  try {
    process.kill(Number(pid), "SIGKILL");
    await daemonIs(page, "away");
    await type(page, "stiffness", "7");
    await notice(page, "stiffness");
    assert.deepEqual(await savedDocument(page), sample().physics);
    await setting(page, "influence", "range").fill("0");
    await status(page, "simulating");
  } finally {
    server.child.kill("SIGCONT");
  }
  await daemonIs(page, "connected");
  assert.equal((await (await eavesdrop(t, page))()).skirtDeparture, 0);
});

test("the server answers only its own page, with only the character's files", async () => {
  const statusOf = (path, headers) =>
    new Promise((done) =>
      get(new URL(url), { path, headers }, (reply) => done(reply.resume().statusCode)),
    );
  const {
    folder,
    files: [name],
  } = await (await fetch(`${url}session`)).json();
  assert.equal(await statusOf(`/${folder}${encodeURIComponent(name)}`), 200);
  assert.equal(await statusOf(`/${folder}..%2fsinewd.sock`), 404);
  assert.equal(await statusOf("/session", { origin: "http://example.test" }), 403);
  assert.equal(await statusOf("/session", { host: "example.test" }), 403);
});
