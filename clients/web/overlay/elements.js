// Pieces of a page, for the viewer and the preview.
import { LAYERS } from "./overlay.js";

/** @import { Layer } from "./overlay.js" */

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} "${id}"`);
  return found;
}

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * A key to the overlay's colours, whose entries switch their layers in `shown`.
 * @param {Layer[]} layers
 * @param {Set<Layer>} shown
 * @param {() => void} [changed]
 */
export function layerSwitches(layers, shown, changed) {
  return layers.map((layer) => {
    const box = element("input", { type: "checkbox", checked: shown.has(layer) });
    box.addEventListener("change", () => {
      shown[box.checked ? "add" : "delete"](layer);
      changed?.();
    });
    const label = element("label", { className: "layer" }, box, LAYERS[layer].label);
    label.style.setProperty("--swatch", LAYERS[layer].color);
    return label;
  });
}

/**
 * Gives a canvas one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 */
export function fitCanvas(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

/**
 * An empty 2D context that measures in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function blankSheet(canvas) {
  fitCanvas(canvas);
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}
