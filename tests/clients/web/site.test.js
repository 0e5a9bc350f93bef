// The viewer as a static site, opened from disk.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { eventually, launchBrowser, openPage, unreachableControls } from "./support/browser.js";
import { assets, needsAssets, root, sample, scratch, sinew } from "./support/processes.js";
import {
  choose,
  drag,
  drop,
  dropSample,
  look,
  middleOf,
  notice,
  savedDocument,
  selected,
  setting,
  shinOf,
  SMALL,
  status,
  type,
} from "./support/viewer.js";

execFileSync(process.execPath, [join(root, "clients/web/viewer/build.js"), join(scratch, "site")]);
const url = pathToFileURL(join(scratch, "site/index.html")).href;
const browser = await launchBrowser();
after(() => browser.close());

const startsOf = (pattern) =>
  sample()
    .physics.chains.map(({ start }) => start)
    .filter((start) => pattern.test(start));
const [[tail], columns] = [startsOf(/tail/i), startsOf(/skirt/i)];
const PLAIN = {
  groups: { skirt: { stiffness: 0.3 } },
  chains: [
    { name: "tail", start: tail, preset: "tail", damping: 0.25, colliders: ["ball"] },
    ...columns.slice(0, 3).map((start, index) => ({ name: "abc"[index], start, group: "skirt" })),
  ],
  colliders: [
    { name: "ball", shape: "capsule", a: [0, 0, 2], b: [0, 1, 2], radius: 0.2, radius_b: 0.1 },
  ],
  links: [{ chains: ["a", "b", "c"], closed: true }],
};

async function openSample(t, physics, viewport = SMALL) {
  const page = await openPage(t, browser, url, viewport);
  await dropSample(page, "sample.glb", physics);
  return page;
}

/** Without a GPU, drawing the character takes most of a test's time. */
async function openUnseen(t) {
  const page = await openPage(t, browser, url, SMALL);
  await page.check("#debug");
  for (const layer of await page.locator(".layer:has(:checked)").elementHandles())
    await layer.click();
  await dropSample(page, "sample.glb", PLAIN);
  return page;
}

const real = (...paths) =>
  Object.fromEntries(paths.map((path) => [basename(path), readFileSync(join(assets, path))]));

test("a dropped character is set up as `sinew init` would, and its document bakes", async (t) => {
  const page = await openPage(t, browser, url, SMALL);
  await page.locator("#welcome").waitFor();
  const name = "<img src=x> 100% #1.glb";
  await drop(page, { [name]: readFileSync(sample().path) });
  await page.locator("#title", { hasText: name }).waitFor();
  await status(page, "simulating");
  const saved = await savedDocument(page);
  sinew("init", sample().path, "-o", "init.sinew.json");
  const made = JSON.parse(readFileSync(join(scratch, "init.sinew.json"), "utf8"));
  const outline = ({ chains, groups, links, colliders }) => [
    chains.map(({ start, end, group }) => `${start} ${end} ${group}`).sort(),
    Object.keys(groups).sort(),
    links.map(({ chains }) => chains.length),
    colliders.map(({ bone }) => bone).sort(),
  ];
  assert.deepEqual(outline(saved), outline(made));
  writeFileSync(join(scratch, "saved.sinew.json"), JSON.stringify(saved));
  sinew("bake", sample().path, "--physics", "saved.sinew.json", "-o", "saved.glb");

  await drop(page, { "cut.glb": readFileSync(sample().path).subarray(0, 300) });
  await notice(page, "cut.glb cannot be read");
  assert.equal(await page.textContent("#title"), name);
  const text = `\ufeff// mine\r\n{"chains": [{"name": "a // b,]", "start": "${tail}",},],}`;
  await drop(page, { "mine.sinew.json": Buffer.from(text, "utf16le") });
  await page.selectOption("#subject", "Chain a // b,]");
  await drop(page, { "bad.json": '{"chains": 3}' });
  await notice(page, "bad.json: chains must be a list");
  assert.deepEqual(await savedDocument(page), { chains: [{ name: "a // b,]", start: tail }] });
});

test("editing the document", async (t) => {
  const page = await openUnseen(t);
  const step = (name, work) =>
    t.test(name, async () => {
      await work();
      while (await page.isEnabled("#undo")) await page.click("#undo");
      assert.deepEqual(await savedDocument(page), PLAIN);
    });

  await step(
    "a value that is typed is saved at once, and a group's reaches its chains",
    async () => {
      await page.selectOption("#subject", "Chain a");
      await setting(page, "stiffness").fill("0.77");
      assert.equal((await savedDocument(page)).chains[1].stiffness, 0.77);
      await page.selectOption("#subject", "Group skirt");
      assert.equal(await setting(page, "stiffness").getAttribute("placeholder"), "mixed");
      await type(page, "stiffness", "0.5");
      await page.keyboard.press("Control+z");
      await page.keyboard.press("Control+Shift+z");
      assert.deepEqual(await savedDocument(page), {
        ...PLAIN,
        groups: { skirt: { stiffness: 0.5 } },
      });
    },
  );

  await step("another motion or shape, and back, keeps the settings", async () => {
    // Chains with vrm motion cannot be linked.
    await page.selectOption("#subject", "Link a to c");
    await page.click("#remove");
    for (const subject of ["Chain tail", "Group skirt", "All chains"]) {
      await page.selectOption("#subject", subject);
      await choose(page, "motion", "vrm");
      await setting(page, "vrm.drag").waitFor();
      await page.click('[aria-label="Clear motion"]');
    }
    await page.selectOption("#subject", "Collider ball");
    await choose(page, "shape", "box");
    const box = { name: "ball", shape: "box", center: [0, 0.5, 2], half_extents: [0.2, 0.2, 0.2] };
    assert.deepEqual((await savedDocument(page)).colliders, [box]);
    for (const shape of ["plane", "sphere", "capsule"]) await choose(page, "shape", shape);
    assert.deepEqual(await savedDocument(page), { ...PLAIN, links: [] });
  });

  await step("links and lists follow what is renamed or removed", async () => {
    await page.selectOption("#subject", "Chain b");
    await type(page, "name", "middle");
    await page.selectOption("#subject", "Collider ball");
    await type(page, "name", "pill");
    const renamed = await savedDocument(page);
    assert.deepEqual(
      [renamed.links[0].chains, renamed.chains[0].colliders],
      [["a", "middle", "c"], ["pill"]],
    );
    await page.click("#remove");
    await page.selectOption("#subject", "Chain a");
    await page.click("#remove");
    const removed = await savedDocument(page);
    assert.deepEqual(
      [removed.links, removed.chains[0].colliders],
      [[{ chains: ["middle", "c"] }], []],
    );
    await page.selectOption("#subject", "Group skirt");
    await page.click("#remove");
    assert.deepEqual((await savedDocument(page)).links, []);
  });

  await step("a bad value is refused each time, with its chain's name", async () => {
    await page.selectOption("#subject", "Chain c");
    for (let time = 0; time < 2; time++) {
      await type(page, "stiffness", "7");
      await page.locator("#notices .error", { hasText: "Chain c, stiffness" }).click();
      assert.equal(await setting(page, "stiffness").inputValue(), "0.3");
    }
  });

  await step("a document with two bad values is corrected one value at a time", async () => {
    const chains = PLAIN.chains.map((chain, index) => (index % 2 ? { ...chain, drag: 9 } : chain));
    await drop(page, { "bad.sinew.json": JSON.stringify({ ...PLAIN, chains }) });
    await notice(page, "Chain a, drag");
    assert.deepEqual(await savedDocument(page), PLAIN);
    await type(page, "drag", "0.1");
    await notice(page, "Chain c, drag");
    await type(page, "drag", "0.2");
    assert.deepEqual(
      (await savedDocument(page)).chains.map(({ drag }) => drag),
      [undefined, 0.1, undefined, 0.2],
    );
    assert.equal(await page.locator("#notices .error").count(), 0);
  });

  await step("what is added is selected", async () => {
    await page.selectOption("#subject", "All chains");
    await page.selectOption("#add-chain", columns[3]);
    await eventually(async () => (await selected(page)) === `Chain ${columns[3]}`, "the chain is");
    await type(page, "mass", "2");
    await page.selectOption("#add-link", "This and Chain c");
    await eventually(
      async () => (await selected(page)) === `Link ${columns[3]} to c`,
      "the link is",
    );
    await page.selectOption("#add-link", "Group skirt, as one cloth");
    const thigh = sample().physics.colliders.find(({ bone }) =>
      /thigh|upper.?leg/i.test(bone),
    ).bone;
    await page.selectOption("#add-collider", thigh);
    await eventually(async () => (await selected(page)) === `Collider ${thigh}`, "the collider is");
    const { chains, colliders, links } = await savedDocument(page);
    assert.deepEqual(
      chains.map(({ mass }) => mass),
      [...Array(4), 2],
    );
    assert.deepEqual(chains[0].colliders, ["ball", thigh]);
    assert.deepEqual(
      links.map((link) => link.chains.length),
      [2, 3],
    );
    assert.equal(colliders[1].shape, "capsule");
    assert.ok(colliders[1].radius > 0.04 && colliders[1].radius < 0.12, `${colliders[1].radius}`);
  });
});

test("tuning outlasts a reload, another character and an empty document", async (t) => {
  const page = await openUnseen(t);
  await type(page, "mass", "3");
  const tuned = await savedDocument(page);
  await type(page, "mass", "4");
  await page.reload();
  await notice(page, "Your last tuning");
  assert.equal(await setting(page, "mass").inputValue(), "4");
  await dropSample(page, "other.glb", PLAIN);
  await notice(page, "Your changes to sample.glb return");
  assert.deepEqual(await savedDocument(page), PLAIN);
  await drop(page, { "sample.glb": readFileSync(sample().path) });
  await notice(page, "Your last tuning");
  await drop(page, { "empty.json": "{}" });
  await notice(page, "with 0 chains. Undo brings back");
  await page.click("#undo");
  await page.click("#undo");
  assert.deepEqual(await savedDocument(page), tuned);
});

test("while paused, Physics switches between the plain pose and the simulated one", async (t) => {
  const page = await openSample(t, { chains: [{ start: tail, stiffness: 0 }] });
  for (let frame = 0; frame < 5; frame++) await look(page);
  await page.click("#pause");
  const simulated = await look(page);
  await page.uncheck("#physics");
  assert.notDeepEqual(await look(page), simulated);
  await page.check("#physics");
  assert.deepEqual(await look(page), simulated);
});

test("the overlay stays on a mesh that moves far in each slow frame", async (t) => {
  const page = await openSample(t, sample().physics);
  await page.selectOption("#clip", "Rest pose");
  const grip = await shinOf(page);
  await page.check("#debug");
  const start = await look(page);
  await drag(page, grip, 90);
  // The very next frame. A picture of the one before would be 30 pixels or more behind.
  await page.mouse.move((await page.locator("#overlay").boundingBox()).x + grip[0] - 90, grip[1]);
  const { mesh, marks } = await look(page);
  const feet = (pixels) => middleOf(pixels.filter(([, y]) => y > grip[1] - 5 && y < grip[1] + 5));
  assert.ok(Math.abs(feet(mesh) - feet(start.mesh) + 90) < 10);
  assert.ok(Math.abs(feet(marks) - feet(start.marks) + 90) < 10);
});

test("hair follows the pointer that pulls it, and the body stays", async (t) => {
  const page = await openSample(t, { chains: [{ start: tail }] }, { width: 900, height: 520 });
  await page.selectOption("#clip", "Rest pose");
  await page.check("#debug");
  for (const layer of ["Bone volumes", "Tip"])
    await page.locator(".layer", { hasText: layer }).click();
  for (let frame = 0; frame < 15; frame++) await look(page);
  const lowest = async () => (await look(page)).marks.at(-1);
  const [[x, y], shin] = [await lowest(), await shinOf(page)];
  const outward = Math.sign(x - shin[0]) * 30;
  await drag(page, [x, y - 2], outward, -20);
  const isMarked = async ([atX, atY]) =>
    (await look(page)).marks.some(([x, y]) => Math.hypot(x - atX, y - atY) < 5);
  await eventually(() => isMarked([x + outward, y - 22]), "the joint is under the pointer");
  assert.deepEqual(await shinOf(page), shin);
  await page.mouse.up();
  await eventually(() => isMarked([x, y]), "it falls back");
});

test("every control can be reached in a narrow window", async (t) => {
  const page = await openUnseen(t);
  await page.selectOption("#subject", "Chain tail");
  for (const width of [950, 700, 390]) {
    await page.setViewportSize({ width, height: 500 });
    assert.deepEqual(await unreachableControls(page), [], `at ${width} px`);
  }
});

test("an avatar plays a VRM animation, in whichever order they come", needsAssets, async (t) => {
  const [avatar, clip] = ["vrm/Godette_vrm_v4.vrm", "vrma/003_humidai.vrma"];
  for (const drops of [[[avatar], [clip]], [[clip], [avatar]], [[clip, avatar]]]) {
    await t.test(JSON.stringify(drops), async (t) => {
      const page = await openPage(t, browser, url, SMALL);
      for (const paths of drops) await drop(page, real(...paths));
      await eventually(async () => (await page.inputValue("#clip")) === "003_humidai", "it plays");
      assert.equal(await page.textContent("#title"), basename(avatar));
      await page.uncheck("#physics");
      const { mesh } = await look(page);
      assert.ok(mesh.length > 2000);
      await eventually(
        async () => Math.abs((await look(page)).mesh.length - mesh.length) > 50,
        "she moves",
      );
      assert.equal(await page.locator("#notices .error").count(), 0);
    });
  }
});

test(
  "real files with separate buffers get chains, and a clip that fits none says so",
  needsAssets,
  async (t) => {
    const page = await openPage(t, browser, url, SMALL);
    await drop(page, real("gltf/Fox/Fox.gltf"));
    await notice(page, "drop it with Fox.bin");
    for (const paths of [
      ["vrm/sphere-collider.gltf", "vrm/sphere_mesh.bin"],
      ["gltf/Fox/Fox.gltf", "gltf/Fox/Fox.bin", "gltf/Fox/Texture.png"],
    ]) {
      await drop(page, real(...paths));
      await page.locator("#title", { hasText: basename(paths[0]) }).waitFor();
      await status(page, "simulating");
      assert.ok((await savedDocument(page)).chains.length > 0);
      assert.equal(await page.locator("#notices .error").count(), 0);
    }
    await drop(page, real("vrma/m2m-walk.vrma"));
    await notice(page, "needs a VRM avatar");
    assert.equal(await page.textContent("#title"), "Fox.gltf");
  },
);
