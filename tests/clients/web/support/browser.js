import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";

import { build } from "esbuild";
import { chromium } from "playwright-core";

const PATIENCE_MS = 90_000;

export function launchBrowser() {
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert.ok(executablePath, "these tests need Chromium: put it on PATH, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    args: [
      "--enable-unsafe-swiftshader",
      "--disable-accelerated-2d-canvas",
      "--disable-gpu-compositing",
      "--disable-background-networking",
    ],
  });
}

/** Without a GPU, drawing as fast as it can would starve the page of all else. */
function paceFrames() {
  const request = requestAnimationFrame;
  const waiting = [];
  // A test sets `isHidden` for a tab in the background, which a headless browser never has.
  const flush = (time) => {
    if (window.isHidden) setTimeout(() => request(flush), 100);
    else waiting.splice(0).forEach((callback) => callback(time));
  };
  window.requestAnimationFrame = (callback) => {
    if (waiting.length === 0) setTimeout(() => request(flush), 100);
    return waiting.push(callback);
  };
}

/** `browser` may be a context, for tabs that share their storage. The test `t` fails if the page throws, or asks for anything beyond this machine. */
export async function openPage(t, browser, url, viewport = { width: 900, height: 520 }) {
  const page = await browser.newPage();
  await page.setViewportSize(viewport);
  const faults = [];
  page.requested = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    page.requested.push(request.url());
    if (!/^(data:|blob:|file:|http:\/\/127\.0\.0\.1:)/.test(request.url()))
      faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(paceFrames);
  await page.goto(url);
  return page;
}

/** Serves a page that runs the bundle of `script`, and `files` by name. */
export async function serveScript(script, files = {}) {
  const bundle = await build({ entryPoints: [script], bundle: true, format: "esm", write: false });
  const html = '<!doctype html><script type="module" src="script.js"></script>';
  const served = { "": html, "script.js": bundle.outputFiles[0].text, ...files };
  const server = createServer((request, response) => {
    const name = request.url.slice(1);
    response.setHeader("content-type", name.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(served[name]);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** The controls that no scrolling brings whole into view, or that are squeezed or covered there. */
export function unreachableControls(page) {
  return page.evaluate(() => {
    const scrolls = (box) =>
      [box, box === document.documentElement && document.body].every(
        (one) => !one || getComputedStyle(one).overflowY !== "hidden",
      );
    const isReachable = (control) => {
      control.scrollIntoView({ block: "center" });
      for (let box = control.parentElement; box; box = box.parentElement) {
        if (box.scrollLeft > 0 || (box.scrollTop > 0 && !scrolls(box))) return false;
      }
      const { left, right, top, bottom, width } = control.getBoundingClientRect();
      const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      const isSqueezed =
        control.type === "range"
          ? width < 50
          : control.tagName === "BUTTON" && control.scrollWidth > width + 1;
      return left >= 0 && right <= innerWidth && control.contains(hit) && !isSqueezed;
    };
    return [...document.querySelectorAll("button, select, input")]
      .filter(
        (control) => control.checkVisibility({ visibilityProperty: true }) && !isReachable(control),
      )
      .map((control) => control.id || control.ariaLabel || control.textContent);
  });
}

/** Resolves with the first truthy result of `probe`. */
export async function eventually(probe, what) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS;) {
    const result = await probe();
    if (result) return result;
    await new Promise((done) => setTimeout(done, 50));
  }
  assert.fail(`gave up waiting until ${what}`);
}
