// The plot of penetration and cuts over a clip, which is also its timeline.
import { CUT_COLOR, PENETRATION_COLOR } from "./comparison.js";
import { blankSheet } from "../../../web/overlay/elements.js";
import { paint } from "../../../web/overlay/overlay.js";

/** @import { Clip } from "./bake.js" */

// In U. Without a least scale, a depth that nobody could see would fill the plot.
const SMALLEST_SCALE = 0.05;
const SMALLEST_CUT_SCALE = 0.1; // metres
const MARGIN = { top: 16, bottom: 18 };
const FAINT = "#8b94a7";

/**
 * The least of 1, 2 and 5 times a power of ten that reaches `value`.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value * 0.999) ?? 10);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Clip} clip
 * @param {number} frame
 */
export function drawPlot(canvas, { depths, cutLengths, lastFrame, fps }, frame) {
  const context = blankSheet(canvas);
  const width = canvas.clientWidth;
  const base = canvas.clientHeight - MARGIN.bottom;
  const scale = roundUp(depths.reduce((most, depth) => Math.max(most, depth), SMALLEST_SCALE));
  const x = (/** @type {number} */ at) => (at / (lastFrame || 1)) * (width - 2) + 1;
  const y = (/** @type {number} */ depth) => base - (depth / scale) * (base - MARGIN.top);

  context.font = "11px system-ui, sans-serif";
  context.fillStyle = FAINT;
  context.fillText(`${Number(scale.toPrecision(1))} U`, 5, MARGIN.top - 4);
  context.beginPath();
  for (const depth of [0, scale / 2, scale]) context.rect(0, Math.round(y(depth)) + 0.5, width, 0);
  const tick = roundUp(((lastFrame || 1) / fps) * (90 / width));
  for (let seconds = 0; seconds * fps <= lastFrame; seconds += tick) {
    const at = Math.round(x(seconds * fps)) + 0.5;
    context.rect(at, MARGIN.top, 0, base - MARGIN.top + 12);
    if (at < width - 40) context.fillText(`${Number(seconds.toPrecision(6))} s`, at + 4, base + 14);
  }
  paint(context, FAINT, { line: 0.18 });

  context.moveTo(x(0), base);
  depths.forEach((depth, at) => context.lineTo(x(at), y(depth)));
  context.lineTo(x(lastFrame), base);
  paint(context, PENETRATION_COLOR, { line: 1, fill: 0.22, width: 1.5 });

  if (cutLengths) {
    const most = roundUp(cutLengths.reduce((a, b) => Math.max(a, b), SMALLEST_CUT_SCALE));
    context.fillStyle = CUT_COLOR;
    context.fillText(`${Number(most.toPrecision(1))} m`, 60, MARGIN.top - 4);
    cutLengths.forEach((length, at) => context.lineTo(x(at), y((length / most) * scale)));
    paint(context, CUT_COLOR, { line: 1, width: 1.5 });
  }

  context.rect(x(frame), MARGIN.top - 4, 0, base - MARGIN.top + 8);
  paint(context, "#ffffff", { line: 0.95, width: 2 });
}
