/* global three, FRAME, until, loadSample, makeTail, run, placeOf */
/* global SinewClient, SinewRig, SinewFollower, labelGltf, client, rig, bones */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { launchBrowser, openPage, serveScript } from "./support/browser.js";
import { root, sample, scratch, startDaemon, unixClient } from "./support/processes.js";

const origin = await serveScript(join(root, "tests/clients/web/support/engine.js"), {
  "sample.glb": readFileSync(sample().path),
});
const browser = await launchBrowser();
after(() => browser.close());

const LIMP_TAIL = { chains: [{ start: "tail.1", stiffness: 0, damping: 0.5 }] };

/** A page with `client`, and a `rig` on the limp tail `bones`. */
async function setUp(t, { flags = [], options = {} } = {}) {
  const daemon = await startDaemon(t, origin, flags);
  const page = await openPage(t, browser, origin);
  await page.evaluate(
    ([address, options, physics]) => {
      window.errors = [];
      window.client = new SinewClient(address, options);
      window.bones = makeTail();
      const onError = (error) => window.errors.push(error.message);
      window.rig = new SinewRig(client, bones[0], physics, { name: "tail", onError });
    },
    [daemon.address, options, LIMP_TAIL],
  );
  return { daemon, page };
}

function assertNear(actual, expected, tolerance) {
  const gap = Math.max(...actual.map((value, index) => Math.abs(value - expected[index])));
  assert.ok(gap <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

const HANGING = [0.2, -0.2, 0];
const ANIMATED = [0.4, 0, 0];

const tipAfter = (page, frames) =>
  page.evaluate((frames) => run(rig, frames).then(() => placeOf(bones[3])), frames);

/** Frames that wait for no reply, until the plain animation shows. */
const tipOnceAway = (page) =>
  page.evaluate(() => until(() => (rig.update(FRAME), !rig.latency)).then(() => placeOf(bones[3])));

test("the same poses give the same bytes through WebSocket and the Unix socket", async (t) => {
  const { daemon, page } = await setUp(t);
  const { requests, replies, shown } = await page.evaluate(async (physics) => {
    const [requests, replies] = [[], []];
    const call = client.call.bind(client);
    const { root, mixer } = await loadSample("run");
    await until(() => rig.info);
    client.call = async (method, params) => {
      const result = await call(method, params);
      if (method === "rig.save") return result;
      requests.push([method, params]);
      if (method === "rig.step") replies.push(result.transforms);
      return result;
    };
    const dancer = new SinewRig(client, root, physics);
    await run(dancer, 60, (seconds) => {
      root.position.z += seconds;
      mixer.update(seconds);
    });
    return { requests, replies, shown: dancer.latency.frames };
  }, sample().physics);

  const call = unixClient(t, daemon.path);
  const [[, creation], ...steps] = requests;
  const { rig } = await call("rig.create", JSON.parse(JSON.stringify(creation)));
  assert.equal(steps.length, 60);
  for (const [frame, [method, params]] of steps.entries()) {
    const { transforms } = await call(method, { ...params, rig });
    assert.ok(Buffer.from(transforms).equals(replies[frame]), `frame ${frame} differs`);
  }
  assert.notDeepEqual(replies[20], replies[40]);
  assert.equal(shown, 1);
});

test("results show, and never become animation", async (t) => {
  const { page } = await setUp(t);
  assertNear(await tipAfter(page, 40), HANGING, 0.01);
  const own = await page.evaluate(() => bones.map((bone) => bone.quaternion.toArray()));
  assert.deepEqual(own, Array(4).fill([0, 0, 0, 1]));

  // Fed back, a chain that sags against its stiffness would sink further with every frame.
  await page.evaluate(() => rig.setPhysics({ chains: [{ start: "tail.1", stiffness: 0.4 }] }));
  const sagged = await tipAfter(page, 30);
  assert.ok(sagged[1] < -0.005 && sagged[1] > -0.15, `${sagged}`);
  assertNear(await tipAfter(page, 30), sagged, 1e-4);

  await page.evaluate(() => (rig.enabled = false));
  assertNear(await tipAfter(page, 1), ANIMATED, 1e-9);
});

test("a rig follows its parents in the scene, however far out", async (t) => {
  const { page } = await setUp(t);
  await page.evaluate(() => {
    const carrier = new three.Group().add(bones[0]);
    carrier.position.x = 1e8;
    carrier.rotation.x = Math.PI / 2;
  });
  assertNear(await tipAfter(page, 40), [1e8 + 0.2, -0.2, 0], 0.01);
});

test("a refused document leaves the old one, and tails make a new rig", async (t) => {
  const { page } = await setUp(t);
  await page.evaluate(() => client.ready());
  const refusal = (physics) =>
    page.evaluate(
      (physics) => rig.setPhysics(physics).catch((error) => `${error.code} ${error.message}`),
      physics,
    );
  assert.match(
    await refusal({ chains: [{ start: "tail.1", stifness: 1 }] }),
    /^invalid_params.*stifness/,
  );
  assert.match(
    await refusal({ ...LIMP_TAIL, tails: { nose: [1, 0, 0] } }),
    /no bone is named "nose"/,
  );
  assertNear(await tipAfter(page, 40), HANGING, 0.01);
  assert.equal(await page.evaluate(() => rig.info.dummies.tip), 1);
  assert.equal(await refusal({ ...LIMP_TAIL, tails: { "tail.3": [0.1, 0, 0] } }), undefined);
  assert.equal(await page.evaluate(() => rig.info.dummies.tip), 0);
});

test("a killed daemon gives the animation, and a new one is picked up", async (t) => {
  const { daemon, page } = await setUp(t);
  await tipAfter(page, 5);
  await daemon.stop("SIGKILL");
  assertNear(await tipOnceAway(page), ANIMATED, 1e-9);
  await page.evaluate(() => until(() => client.state === "connecting"));
  await page.evaluate(
    (limp) => rig.setPhysics({ ...limp, gravity: { vector: [0, 9.81, 0] } }),
    LIMP_TAIL,
  );
  await startDaemon(t, origin, [], daemon.address);
  assertNear(await tipAfter(page, 40), [0.2, 0.2, 0], 0.01);
  assert.deepEqual(await page.evaluate(() => window.errors), []);
});

test("a frozen daemon blocks nothing, and is given up in time", async (t) => {
  const { daemon, page } = await setUp(t, { options: { timeoutMs: 3000 } });
  await tipAfter(page, 5);
  daemon.child.kill("SIGSTOP");
  assertNear(await tipOnceAway(page), ANIMATED, 1e-9);
  const cause = await page.evaluate(() =>
    until(() => client.error).then(() => client.error.message),
  );
  assert.match(cause, /did not answer within 3000 ms/);
  daemon.child.kill("SIGCONT");
  assertNear(await tipAfter(page, 40), HANGING, 0.01);
});

test("a token is presented, and a wrong one is final", async (t) => {
  const token = "a token that is long enough";
  writeFileSync(join(scratch, "token"), token, { mode: 0o600 });
  const { daemon, page } = await setUp(t, { flags: ["--token-file", "token"], options: { token } });
  assertNear(await tipAfter(page, 40), HANGING, 0.01);
  for (const options of [{ token: "another" }, {}]) {
    const outcome = await page.evaluate(
      ([address, options]) => {
        const other = new SinewClient(address, options);
        return other.ready().catch((error) => [error.code, other.state]);
      },
      [daemon.address, options],
    );
    assert.deepEqual(outcome, ["unauthorized", "closed"]);
  }
});

test("a page from a foreign origin is refused", async (t) => {
  const { daemon, page } = await setUp(t);
  await tipAfter(page, 1);
  const foreign = await serveScript(join(root, "tests/clients/web/support/engine.js"));
  const stranger = await openPage(t, browser, foreign);
  const [state, cause] = await stranger.evaluate(async (address) => {
    const client = new SinewClient(address);
    await until(() => client.error || client.state === "open");
    return [client.state, client.error?.message];
  }, daemon.address);
  assert.equal(state, "connecting");
  assert.match(cause, /--allow-origin/);
});

test("a second page follows the first, from before its rig exists until it ends", async (t) => {
  const { daemon, page } = await setUp(t);
  const second = await openPage(t, browser, origin);
  await second.evaluate((address) => {
    const client = new SinewClient(address);
    window.bones = makeTail();
    const leaving = new SinewFollower(client, "late");
    window.followers = [
      new SinewFollower(client, "late", bones[0]),
      new SinewFollower(client, "late"),
    ];
    leaving.dispose();
    window.tips = () => {
      for (const follower of window.followers) follower.update();
      return [bones[3], window.followers[1].root.getObjectByName("tail.3")].map(
        (tip) => tip && placeOf(tip),
      );
    };
  }, daemon.address);
  await page.evaluate((physics) => {
    rig.dispose();
    bones[0].position.z = 5;
    window.rig = new SinewRig(client, bones[0], physics, { name: "late" });
  }, LIMP_TAIL);
  while (!(await second.evaluate(() => window.followers.every(({ live }) => live))))
    await tipAfter(page, 5);

  const seesTip = (expected) =>
    second.waitForFunction(
      (expected) =>
        window.tips().every((tip) => tip.every((at, axis) => Math.abs(at - expected[axis]) < 0.01)),
      expected,
    );
  await tipAfter(page, 40);
  await seesTip([0.2, -0.2, 5]);
  await page.evaluate(() =>
    rig.setPhysics({ chains: [{ start: "tail.2", stiffness: 0, damping: 0.5 }] }),
  );
  await tipAfter(page, 40);
  await seesTip([0.3, -0.1, 5]);

  await page.close();
  await second.waitForFunction(() => window.followers.every(({ live }) => !live));
  assert.deepEqual(await second.evaluate(() => window.tips()), [ANIMATED, undefined]);
});

for (const skinned of [false, true]) {
  test(`a collider takes the ${skinned ? "skinned" : "rigid"} mesh that it names`, async (t) => {
    const { page } = await setUp(t);
    const { tips, sizes } = await page.evaluate(
      async ([skinned, limp]) => {
        const bones = makeTail();
        const geometry = new three.PlaneGeometry(4, 4).rotateX(-Math.PI / 2).translate(0, -0.1, 0);
        const floor = Object.assign(new (skinned ? three.SkinnedMesh : three.Mesh)(geometry), {
          name: "floor",
        });
        const lift = Object.assign(new three.Bone(), { name: "lift" });
        const scene = new three.Group().add(bones[0], lift);
        (skinned ? scene : lift).add(floor);
        scene.position.y = 3;
        scene.updateMatrixWorld(true);
        if (skinned) {
          const weights = Array(4).fill([1, 0, 0, 0]).flat();
          geometry.setAttribute("skinIndex", new three.Uint16BufferAttribute(Array(16).fill(0), 4));
          geometry.setAttribute("skinWeight", new three.Float32BufferAttribute(weights, 4));
          floor.bind(new three.Skeleton([lift]));
        }
        const sizes = [];
        const call = client.call.bind(client);
        client.call = (method, params) => {
          if (params.physics?.colliders) sizes.push(params.physics.colliders[0].vertices?.length);
          return call(method, params);
        };
        const physics = { ...limp, colliders: [{ shape: "mesh", node: "floor" }] };
        const rig = new SinewRig(client, scene, physics);
        await run(rig, 30);
        const tips = [placeOf(bones[3])[1]];
        await rig.setPhysics({ ...physics, solver: { substeps: 10 } });
        await run(rig, 20, () => (lift.position.y = Math.min(lift.position.y + 0.005, 0.05)));
        return { tips: [...tips, placeOf(bones[3])[1]], sizes };
      },
      [skinned, LIMP_TAIL],
    );
    // The floor, and on it the bone's radius and margin.
    assertNear(tips, [2.9 + 0.023, 2.95 + 0.023], 0.006);
    assert.deepEqual(sizes, [12, undefined]);
  });
}

test("bones have the names that the sinew command gives them", async (t) => {
  const { page } = await setUp(t);
  const names = await page.evaluate(async () => {
    const nodes = [
      { name: "rig:hips 1.L", children: [1, 2, 3, 4] },
      { name: "ear" },
      { name: "ear" },
      {},
      { name: "尻尾" },
    ];
    const file = {
      asset: { version: "2.0" },
      scene: 0,
      scenes: [{ name: "尻尾", nodes: [0] }],
      nodes,
    };
    const gltf = await new window.GLTFLoader().parseAsync(JSON.stringify(file), "");
    labelGltf(gltf);
    return new SinewRig(client, gltf.scene.clone(), {}).boneNames.slice(1);
  });
  assert.deepEqual(names, ["rig:hips 1.L", "ear#1", "ear#2", "#3", "尻尾"]);
});
