// What a user does in the viewer.
import { readFileSync } from "node:fs";

import { sample } from "./processes.js";

export const SMALL = { width: 900, height: 360 };

export const status = (page, text) => page.locator("#status", { hasText: text }).waitFor();
export const notice = (page, text) => page.locator("#notices p", { hasText: text }).waitFor();
export const setting = (page, key, type = "text") =>
  page.locator(`[aria-label="${key}"][type=${type}]`);
export const choose = (page, key, value) => page.selectOption(`select[aria-label="${key}"]`, value);
export const selected = (page) => page.locator("#subject option:checked").textContent();

export async function type(page, key, text) {
  await setting(page, key).fill(text);
  await setting(page, key).press("Enter");
}

export function hasOverlay() {
  const sheet = document.getElementById("overlay");
  return sheet.getContext("2d").getImageData(0, 0, sheet.width, sheet.height).data.some(Boolean);
}

/** Of the next frame: the solid pixels of the picture and the marks of the overlay, as [x, y]. */
export function look(page) {
  return page
    .evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const pixelsOf = (id, leastAlpha) => {
        const canvas = document.getElementById(id);
        const { width, height } = canvas;
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(canvas, 0, 0);
        const { data } = context.getImageData(0, 0, width, height);
        const pixels = [...Array(width * height).keys()].filter(
          (at) => data[4 * at + 3] >= leastAlpha,
        );
        return pixels.map((at) => [at % width, Math.floor(at / width)]);
      };
      return JSON.stringify({ mesh: pixelsOf("scene", 255), marks: pixelsOf("overlay", 32) });
    })
    .then(JSON.parse);
}

export const middleOf = (pixels) => pixels.reduce((sum, [x]) => sum + x, 0) / pixels.length;

/** Holds the pointer down at a pixel of the picture, and moves it. */
export async function drag(page, [fromX, fromY], byX, byY = 0) {
  const { x, y } = await page.locator("#overlay").boundingBox();
  await page.mouse.move(x + fromX, y + fromY);
  await page.mouse.down();
  await page.mouse.move(x + fromX + byX, y + fromY + byY, { steps: 3 });
}

/** A pixel of the character's shin, which no chain moves. */
export async function shinOf(page) {
  const { mesh } = await look(page);
  const row = Math.round(0.1 * mesh[0][1] + 0.9 * mesh.at(-1)[1]);
  return mesh.filter(([, y]) => y === row)[2];
}

export async function drop(page, files) {
  const carried = Object.entries(files).map(([name, content]) => [
    name,
    Buffer.from(content).toString("base64"),
  ]);
  await page.evaluate((carried) => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of carried)
      dataTransfer.items.add(
        new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))], name),
      );
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, carried);
}

export async function dropSample(page, name = "sample.glb", physics = sample().physics) {
  await drop(page, {
    [name]: readFileSync(sample().path),
    "its.sinew.json": JSON.stringify(physics),
  });
  await page.locator("#title", { hasText: name }).waitFor();
  await status(page, "simulating");
}

export async function savedDocument(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  return JSON.parse(readFileSync(await download.path(), "utf8"));
}
