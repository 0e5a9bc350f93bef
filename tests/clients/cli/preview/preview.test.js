import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { AnimationMixer, LoopOnce } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { Clip, Skeleton } from "../../../../clients/cli/preview/page/bake.js";
import { bindInspection } from "../../../../clients/cli/preview/page/binding.js";
import { readInspection } from "../../../../clients/web/overlay/inspection.js";
import { distance, originOf } from "../../../../clients/web/overlay/space.js";
import {
  eventually,
  launchBrowser,
  openPage,
  unreachableControls,
} from "../../web/support/browser.js";
import {
  assets,
  needsAssets,
  sample,
  scratch,
  sinew,
  startDaemon,
  unixClient,
} from "../../web/support/processes.js";

const browser = await launchBrowser();
after(() => browser.close());

function bake(name, input, ...flags) {
  const [page, output] = ["html", "glb"].map((ending) => join(scratch, `${name}.${ending}`));
  sinew("bake", input, ...flags, "-o", output, "--preview", page);
  const [, data] = /type="application\/json">(.*?)<\/script>/s.exec(readFileSync(page, "utf8"));
  return {
    url: pathToFileURL(page).href,
    size: statSync(page).size,
    output,
    data: JSON.parse(data),
  };
}

const baked = bake("baked", sample().path, "--physics", "sample.sinew.json");

/** Of each bone in each clip, by three.js, at a frame in the middle. */
async function placesInFile(path) {
  const gltf = await new GLTFLoader().parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
  const nodes = await gltf.parser.getDependencies("node");
  const mixer = new AnimationMixer(gltf.scene);
  return baked.data.clips.map(({ name, fps, animation }) => {
    const frame = Math.floor(animation.rows * 0.6);
    mixer.stopAllAction();
    mixer
      .clipAction(gltf.animations.find((clip) => clip.name === name))
      .setLoop(LoopOnce)
      .play();
    mixer.setTime(frame / fps);
    gltf.scene.updateMatrixWorld(true);
    return { frame, places: nodes.map((node) => originOf(node.matrixWorld.elements)) };
  });
}

test("the two sides are the input and the baked file, to within a millimetre", async () => {
  const skeleton = new Skeleton(baked.data);
  for (const [side, path] of Object.entries({
    animation: sample().path,
    simulation: baked.output,
  })) {
    for (const [index, { frame, places }] of (await placesInFile(path)).entries()) {
      const pose = new Clip(baked.data.clips[index], skeleton).pose(frame, side);
      const gap = Math.max(...places.map((place, bone) => distance(place, originOf(pose[bone]))));
      assert.ok(gap < 0.001, `${side} of clip ${index} is off by ${gap}`);
    }
  }
});

test("the overlay, pinned at rest, is what the daemon reports in motion", async (t) => {
  const call = unixClient(t, (await startDaemon(t, "http://127.0.0.1")).path);
  const skeleton = new Skeleton(baked.data);
  const { names, parents, rest } = skeleton;
  const slice = (floats, index, from = 0, to = 10) => [
    ...floats.subarray(10 * index + from, 10 * index + to),
  ];
  const bones = names.map((name, bone) => {
    const [translation, rotation, scale] = [
      [0, 3],
      [3, 7],
      [7, 10],
    ].map((range) => slice(rest, bone, ...range));
    return { name, parent: parents[bone], translation, rotation, scale };
  });
  const physics = { ...sample().physics, $schema: undefined };
  const { rig, outputs } = await call("rig.create", {
    bones,
    physics: JSON.parse(JSON.stringify(physics)),
  });
  const frames = new Clip(baked.data.clips[1], skeleton).animation.subarray(0, 12 * rest.length);
  const { transforms } = await call("rig.step", { rig, dt: 1 / 30, pose: frames });
  const results = new Float32Array(new Uint8Array(transforms).buffer).subarray(
    -10 * outputs.length,
  );
  const pose = skeleton.pose((bone) =>
    outputs.includes(bone)
      ? slice(results, outputs.indexOf(bone))
      : slice(frames.subarray(-rest.length), bone),
  );
  assert.notDeepEqual(pose, skeleton.restPose);

  const pointsOf = ({ particles, volumes, ties, colliders }) => ({
    ...Object.fromEntries(
      Object.entries(particles).map(([kind, all]) => [kind, all.map(({ position }) => position)]),
    ),
    volumes: volumes.flatMap(({ a, b }) => [a, b]),
    ties: ties.flatMap(({ a, b }) => [a, b]),
    colliders: colliders.map(({ a }) => a),
  });
  const inspect = bindInspection(
    readInspection(baked.data.inspection),
    baked.data.collider_bones,
    skeleton,
  );
  const pinned = pointsOf(inspect(pose));
  const reported = pointsOf(readInspection(await call("rig.inspect", { rig })));
  assert.ok(reported.bridge.length > 0 && reported.inter_bone.length > 0);
  for (const [kind, points] of Object.entries(reported)) {
    assert.equal(pinned[kind].length, points.length);
    const gap = Math.max(...points.map((point, index) => distance(point, pinned[kind][index])));
    assert.ok(gap < 0.001, `${kind} are off by ${gap}`);
  }
});

/** How many pixels of a canvas have about this colour, in its left and its right half. */
function countPixels(page, id, color) {
  return page.evaluate(
    async ([id, color]) => {
      dispatchEvent(new Event("resize"));
      await new Promise(requestAnimationFrame);
      const canvas = document.getElementById(id);
      const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      context.drawImage(canvas, 0, 0);
      const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
      const counts = [0, 0];
      for (let at = 0; at < data.length; at += 4) {
        const matches = color.every((value, channel) => Math.abs(data[at + channel] - value) < 12);
        if (matches && data[at + 3] > 200)
          counts[Number((at / 4) % canvas.width >= canvas.width / 2)]++;
      }
      return counts;
    },
    [id, color],
  );
}

test("the page plays, scrubs, orbits and switches its layers, and loads nothing else", async (t) => {
  const page = await openPage(t, browser, baked.url);
  await page.locator("#frame", { hasText: /^[1-9]/ }).waitFor();
  await page.keyboard.press("Space");
  await page.locator("#clips button").nth(1).click();
  await page.locator("#scrubber").fill("7");
  await page.keyboard.press("ArrowRight");
  await page
    .locator("#frame", { hasText: `8 / ${baked.data.clips[1].animation.rows - 1}` })
    .waitFor();
  assert.equal(await page.textContent("#play"), "Play");

  const body = await countPixels(page, "scene", []);
  assert.ok(Math.min(...body) > 1000, `${body}`);
  const colors = { Real: [255, 227, 77], "Inter-bone": [53, 224, 240], Bridge: [224, 123, 255] };
  for (const [layer, color] of Object.entries(colors)) {
    assert.ok(Math.min(...(await countPixels(page, "overlay", color))) > 3, layer);
  }
  await page.getByLabel("Bridge").uncheck();
  assert.deepEqual(await countPixels(page, "overlay", colors.Bridge), [0, 0]);
  await page.getByLabel("Overlay").uncheck();
  assert.deepEqual(await countPixels(page, "overlay", []), [0, 0]);

  await page.mouse.move(400, 200);
  await page.mouse.down();
  await page.mouse.move(520, 220, { steps: 2 });
  await page.mouse.up();
  assert.notDeepEqual(await countPixels(page, "scene", []), body);
  await page.mouse.dblclick(400, 200);
  assert.deepEqual(await countPixels(page, "scene", []), body);
  assert.deepEqual(page.requested, [baked.url]);
});

test("every control can be reached on a phone", async (t) => {
  const page = await openPage(t, browser, baked.url, { width: 390, height: 700 });
  assert.deepEqual(await unreachableControls(page), []);
});

test("names stay text, and Go to deepest leaves a clean clip for the worst", async (t) => {
  const [bone, clip] = ["</script>", '<!--<script>\u2028"</ScRiPt><img src=x onerror=alert(1)>'];
  const keys = Buffer.from(new Float32Array([0, 1, 0, 0, 0, 0, 0.5, 0]).buffer);
  const asset = {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [
      { name: "root", children: [1] },
      { name: bone, translation: [1, 0, 0], children: [2] },
      { name: "end", translation: [1, 0, 0] },
    ],
    buffers: [
      { byteLength: 32, uri: `data:application/octet-stream;base64,${keys.toString("base64")}` },
    ],
    bufferViews: [{ buffer: 0, byteLength: 32 }],
    accessors: [
      { bufferView: 0, componentType: 5126, count: 2, type: "SCALAR", min: [0], max: [1] },
      { bufferView: 0, byteOffset: 8, componentType: 5126, count: 2, type: "VEC3" },
    ],
    animations: [
      {
        name: clip,
        samplers: [{ input: 0, output: 1 }],
        channels: [{ sampler: 0, target: { node: 0, path: "translation" } }],
      },
    ],
  };
  // In the first clip nothing moves. In the second, the anchor rises to the middle of a ball that is
  // too small for its bone.
  asset.nodes[0].children.push(asset.nodes.push({ name: "aside" }) - 1);
  const channels = [{ sampler: 0, target: { node: 3, path: "translation" } }];
  asset.animations.unshift({ ...asset.animations[0], name: "clean", channels });
  const physics = {
    chains: [{ start: bone, end: bone }],
    colliders: [{ shape: "sphere", center: [1, 0.5, 0], radius: 0.9, inside: true }],
  };
  writeFileSync(join(scratch, "<b>.gltf"), JSON.stringify(asset));
  writeFileSync(join(scratch, "ball.json"), JSON.stringify(physics));
  const { url, data } = bake("names", "<b>.gltf", "--physics", "ball.json", "--fps", "30");

  const [clean, deep] = data.clips.map(({ deepest }) => deepest);
  assert.ok(clean < 0.001 && deep > 0.1, `${clean}, ${deep}`);
  const page = await openPage(t, browser, url);
  await page.click("#deepest");
  await eventually(
    async () => (await page.textContent("#depth")) === `${deep.toFixed(3)} U, ${bone}`,
    "the bone is named",
  );
  assert.equal(await page.textContent("#clips [aria-current] span"), clip);
  assert.equal(await page.textContent("#title"), "<b>.gltf");
  assert.equal(await page.locator("script, img, b").count(), 2);
  const [early, late] = await countPixels(page, "plot", [255, 107, 107]);
  assert.ok(late > 50 && early > 0, `${early}, ${late}`);
});

test("a page of 76 clips is smaller than its character's file", needsAssets, async (t) => {
  const mage = join(assets, "gltf/KayKit-Mage.glb");
  const { url, size } = bake("mage", mage, "--chain", "Mage_Cape");
  assert.ok(size < statSync(mage).size / 2, `${size}`);
  const page = await openPage(t, browser, url);
  assert.equal(await page.locator("#clips button").count(), 76);
});

test("the longest cut is named, plotted and ringed", async (t) => {
  const flags = ["--prefix", "dyn_skirt", "--preset", "antenna", "--clip", "kick"];
  const { url, data } = bake("cut", sample().path, ...flags);
  const [{ longest_cut: length, longest_cut_frame: frame }] = data.clips;
  assert.ok(length > 0.2, `${length}`);
  const page = await openPage(t, browser, url);
  await page.click("#longest");
  await eventually(
    async () => (await page.textContent("#frame")) === `${frame} / 90`,
    "it goes to the frame",
  );
  const [, shown] = /^(\S+) m, (?:thigh|shin)\.R through \w+$/.exec(await page.textContent("#cut"));
  assert.ok(Math.abs(shown - length) < 0.001, shown);
  const [animated, simulated] = await countPixels(page, "overlay", [255, 92, 225]);
  assert.ok(animated === 0 && simulated > 20, `${animated}, ${simulated}`);
});
