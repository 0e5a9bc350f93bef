// The solver in the page.
/* global three, loadSample, makeTail, placeOf, springyAvatar */
/* global SinewClient, SinewRig, SinewWorld, takeOverSprings */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { launchBrowser, openPage, serveScript } from "./support/browser.js";
import { build, root, sample, scratch, startDaemon } from "./support/processes.js";

const origin = await serveScript(join(root, "tests/clients/web/support/engine.js"), {
  "sample.glb": readFileSync(sample().path),
});
const browser = await launchBrowser();
after(() => browser.close());

const LIMP_TAIL = { chains: [{ start: "tail.1", stiffness: 0, damping: 0.5 }] };
const inPage = async (t, work, argument) =>
  (await openPage(t, browser, origin)).evaluate(work, argument);

function assertNear(actual, expected, tolerance) {
  const gap = Math.max(...actual.map((value, index) => Math.abs(value - expected[index])));
  assert.ok(gap <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

test("the solver's digest in WebAssembly is the native one", () => {
  const folder = `${build}-wasm`;
  const env = { ...process.env, PATH: `${process.env.PATH}:${root}/.cache/emscripten/bin` };
  execFileSync("ninja", ["-C", folder, "tests/solver/digest.js"], { env });
  // Older Emscriptens would fetch the module, which Node cannot do from a path.
  const script = readFileSync(join(folder, "tests/solver/digest.js"), "utf8");
  writeFileSync(join(scratch, "digest.cjs"), `delete globalThis.fetch;\n${script}`);
  copyFileSync(join(folder, "tests/solver/digest.wasm"), join(scratch, "digest.wasm"));
  const digest = execFileSync(process.execPath, [join(scratch, "digest.cjs")], {
    encoding: "utf8",
  });
  const revisions = readFileSync(join(root, "tests/solver/fixtures/revisions.txt"), "utf8");
  assert.equal(digest, revisions.split(" ").at(-1));
});

test("the module is under 250 KB, compressed", () => {
  const { length } = gzipSync(readFileSync(join(root, "clients/web/wasm/module.js")));
  assert.ok(length < 250_000, `${length}`);
});

test("the page and the daemon give the same set-up, frames, snapshots and refusals", async (t) => {
  const daemon = await startDaemon(t, origin);
  const [page, native] = await inPage(
    t,
    async (address) => {
      const play = async (client) => {
        const { root, mixer } = await loadSample("run");
        const found = await window.setUp(client, root);
        const rig = new SinewRig(client, root, found.physics);
        await rig.ready();
        const snapshots = [];
        for (let frame = 0; frame < 60; frame++) {
          root.position.z += 0.02;
          mixer.update(1 / 60);
          rig.update(1 / 60);
          if (frame === 20) await rig.kick();
          snapshots.push(String((await rig.call("rig.save")).state));
        }
        const refusal = await rig.setPhysics({ chains: [{ start: "nose" }] }).catch(String);
        const [description, whole] = [await client.call("describe"), await rig.call("rig.get")];
        return JSON.stringify({ found, snapshots, refusal, description, whole });
      };
      return [await play(new SinewClient()), await play(new SinewClient(address))];
    },
    daemon.address,
  ).then((both) => both.map((text) => JSON.parse(text)));
  for (const key of Object.keys(native))
    assert.ok(JSON.stringify(page[key]) === JSON.stringify(native[key]), key);
  assert.equal(new Set(page.snapshots).size, 60);
  assert.match(page.refusal, /nose/);
});

test("a result shows in the frame of its pose, however the root is placed", async (t) => {
  const tips = await inPage(
    t,
    async (physics) => {
      const client = new SinewClient();
      const movers = {
        position: (root, z) => (root.position.z = z),
        matrix: (root, z) =>
          Object.assign(root, { matrixAutoUpdate: false }).matrix.setPosition(0.1, 0, z),
        // Mirrored about a pivot at half the distance, the root lands at the whole of it.
        pivot: (root, z) => {
          root.pivot = new three.Vector3(0, 0, z / 2);
        },
      };
      const tips = {};
      for (const [name, move] of Object.entries(movers)) {
        const bones = makeTail();
        bones[0].rotation.x = Math.PI;
        bones[0].updateMatrix();
        const rig = new SinewRig(client, bones[0], { ...physics, gravity: { mode: "zero" } });
        await rig.ready();
        for (const z of [0, 0, 0.1]) {
          move(bones[0], z);
          rig.update(1 / 60);
        }
        bones[0].updateMatrixWorld(true);
        tips[name] = [
          ...new three.Vector3().setFromMatrixPosition(bones[3].matrixWorld),
          rig.latency.frames,
        ];
      }
      return tips;
    },
    LIMP_TAIL,
  );
  assert.ok(tips.position[2] < 0.05, `the tip lags, at ${tips.position}`);
  assert.equal(tips.position[3], 0);
  assertNear(tips.matrix, tips.position, 1e-5);
  assertNear(tips.pivot, tips.position, 1e-5);
});

test("a bad frame is told once, and memory that grows disturbs no rig", async (t) => {
  const { errors, tip } = await inPage(
    t,
    async (physics) => {
      const [client, bones, errors] = [new SinewClient(), makeTail(), []];
      const rig = new SinewRig(client, bones[0], physics, {
        onError: ({ message }) => errors.push(message),
      });
      await rig.ready();
      for (const x of [0.1, 0.1, NaN, NaN, 0.1]) {
        bones[2].position.x = x;
        rig.update(1 / 12);
      }
      await rig.call("rig.restore", { state: new Uint8Array(64 << 20) }).catch(() => undefined);
      for (let frame = 0; frame < 40; frame++) rig.update(1 / 12);
      return { errors, tip: placeOf(bones[3]) };
    },
    LIMP_TAIL,
  );
  assert.equal(errors.length, 1);
  assert.match(errors[0], /tail\.2/);
  assertNear(tip, [0.2, -0.2, 0], 0.01);
});

test("one call takes over three-vrm's springs, which move as before, and gives them back", async (t) => {
  const { gaps, swing, returned } = await inPage(t, async () => {
    const [ours, theirs] = [springyAvatar(), springyAvatar()];
    // three-vrm measures each bone anew, from a stale matrix. The specification's lengths are fixed.
    for (const joint of [ours, theirs].flatMap((one) => [...one.springBoneManager.joints])) {
      joint._calcWorldSpaceBoneLength = () =>
        (joint._worldSpaceBoneLength = joint.child.position.length());
    }
    const rig = takeOverSprings(new SinewClient(), ours);
    await rig.ready();
    ours.update(0);
    const tipsOf = ({ springBoneManager }) =>
      [...springBoneManager.joints].map(({ child }) => child.getWorldPosition(new three.Vector3()));
    const farthest = (a, b) => Math.max(...a.map((tip, index) => tip.distanceTo(b[index])));
    const [rest, gaps] = [tipsOf(theirs), []];
    for (let frame = 0; frame < 40; frame++) {
      for (const avatar of [ours, theirs]) {
        avatar.scene.rotation.y = 0.5 * Math.sin(frame / 8);
        avatar.update(1 / 60);
      }
      gaps.push(farthest(tipsOf(ours), tipsOf(theirs)));
    }
    const swing = farthest(tipsOf(theirs), rest);
    rig.dispose();
    for (const avatar of [ours, theirs]) {
      avatar.springBoneManager.reset();
      avatar.update(1 / 60);
    }
    return { gaps, swing, returned: farthest(tipsOf(ours), tipsOf(theirs)) };
  });
  assert.ok(swing > 0.1, `${swing}`);
  assert.ok(Math.max(...gaps) < 0.002, `${gaps}`);
  assert.ok(returned < 1e-9, `${returned}`);
});

for (const where of ["the page", "a daemon"]) {
  test(`pins, kicks, detail and worlds act in ${where}`, async (t) => {
    const address = where === "a daemon" ? (await startDaemon(t, origin)).address : undefined;
    const tips = await inPage(
      t,
      async ([address, physics]) => {
        const client = new SinewClient(address);
        const world = new SinewWorld(client, {
          colliders: [{ shape: "plane", point: [0, -0.1, 0] }],
        });
        const [bones, other] = [makeTail(), makeTail()];
        const rig = new SinewRig(client, bones[0], physics, { world });
        const table = {
          shape: "box",
          center: [0.2, -0.1, 0],
          half_extents: [1, 0.05, 1],
          shared: true,
        };
        const tipAfter = async (frames) => {
          for (let frame = 0; frame < frames; frame++) {
            world.update(1 / 12);
            await rig.call("rig.save");
          }
          return placeOf(bones[3]);
        };
        await rig.ready();
        const tips = { floor: await tipAfter(40) };
        await world.set({ colliders: [] });
        tips.hanging = await tipAfter(40);
        await rig.kick({ velocity: [0, 0, 1], point: [5, 0, 0], radius: 1 });
        tips.missed = await tipAfter(2);
        await rig.kick({ velocity: [0, 0, 1], chains: ["tail.1"] });
        tips.hit = await tipAfter(2);
        rig.setPins([{ bone: "tail.2", target: [0.2, 0.1, 0.1] }]);
        tips.pinned = await tipAfter(20);
        rig.setPins([]);
        rig.detail = 0;
        tips.plain = await tipAfter(20);
        await new SinewRig(client, other[0], { colliders: [table] }, { world }).ready();
        rig.detail = 1;
        tips.shared = await tipAfter(40);
        world.dispose();
        return tips;
      },
      [address, LIMP_TAIL],
    );
    // A surface, and on it the bone's radius and margin.
    assertNear([tips.floor[1], tips.shared[1]], [-0.1 + 0.023, -0.05 + 0.023], 0.006);
    assertNear(tips.hanging, [0.2, -0.2, 0], 0.01);
    assert.ok(tips.missed[2] === 0 && tips.hit[2] > 0.01, `${tips.missed}, ${tips.hit}`);
    assertNear(tips.pinned, [0.2, 0.1, 0.1], 0.005);
    assertNear(tips.plain, [0.4, 0, 0], 1e-6);
  });
}

test("a frame allocates nothing", async (t) => {
  const page = await openPage(t, browser, origin);
  await page.evaluate(async () => {
    const avatar = springyAvatar();
    const client = new SinewClient();
    const world = new SinewWorld(client, { colliders: [{ shape: "plane" }] });
    await takeOverSprings(client, avatar).ready();
    await takeOverSprings(client, springyAvatar(), { world }).ready();
    window.frames = (count) => {
      for (let frame = 0; frame < count; frame++) {
        avatar.scene.position.x = frame % 2 ? 0.01 : 0.02;
        avatar.update(1 / 60);
        world.update(1 / 60);
      }
    };
    for (let pass = 0; pass < 20; pass++) {
      window.frames(500);
      await new Promise((done) => setTimeout(done, 20));
    }
  });
  const profiler = await page.context().newCDPSession(page);
  const everything = {
    samplingInterval: 64,
    includeObjectsCollectedByMinorGC: true,
    includeObjectsCollectedByMajorGC: true,
  };
  await profiler.send("HeapProfiler.startSampling", everything);
  await page.evaluate(() => window.frames(4000));
  const { profile } = await profiler.send("HeapProfiler.stopSampling");
  const bytesOf = ({ selfSize, callFrame, children }, isOurs) => {
    isOurs ||= callFrame.url.endsWith("script.js");
    return children.reduce((sum, child) => sum + bytesOf(child, isOurs), isOurs ? selfSize : 0);
  };
  // The least object has 12 bytes.
  assert.ok(bytesOf(profile.head) / 4000 < 4, `${bytesOf(profile.head) / 4000} bytes a frame`);
});
