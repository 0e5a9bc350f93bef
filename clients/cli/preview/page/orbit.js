// A camera that the pointer turns, slides and zooms around the character.
import { add, clamp, cross, fromAxes, invert, multiply, unit } from "../../../web/overlay/space.js";

/** @import { Vector } from "../../../web/overlay/space.js" */

const FOCAL_RATIO = 3.4;
const RADIANS_PER_PIXEL = 0.008;
const STEEPEST = 1.5;

export class Orbit {
  yaw = 0;
  pitch = 0;
  zoom = 1;
  /** In units of the framed radius. */
  slide = [0, 0, 0];

  /**
   * @param {HTMLElement} surface
   * @param {number} firstYaw
   * @param {() => void} changed
   */
  constructor(surface, firstYaw, changed) {
    const reset = () => {
      Object.assign(this, { yaw: firstYaw, pitch: 0.18, zoom: 1, slide: [0, 0, 0] });
      changed();
    };
    reset();
    surface.addEventListener("dblclick", reset);
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    surface.addEventListener("pointerdown", (event) => surface.setPointerCapture(event.pointerId));
    surface.addEventListener("pointermove", (event) => {
      if (!surface.hasPointerCapture(event.pointerId)) return;
      this.#drag(event, surface.clientHeight);
      changed();
    });
    surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom = clamp(this.zoom * Math.exp(pixels / 800), 0.05, 10);
      changed();
    });
  }

  /**
   * @param {PointerEvent} event
   * @param {number} height
   */
  #drag({ movementX, movementY, shiftKey, buttons }, height) {
    if (shiftKey || buttons !== 1) {
      const [right, up] = this.#axes();
      const perPixel = (2 * this.zoom) / height;
      this.slide = add(add(this.slide, right, -movementX * perPixel), up, movementY * perPixel);
    } else {
      this.yaw -= movementX * RADIANS_PER_PIXEL;
      this.pitch = clamp(this.pitch + movementY * RADIANS_PER_PIXEL, -STEEPEST, STEEPEST);
    }
  }

  #axes() {
    const level = Math.cos(this.pitch);
    const back = [Math.sin(this.yaw) * level, Math.sin(this.pitch), Math.cos(this.yaw) * level];
    const right = unit(cross([0, 1, 0], back));
    return [right, cross(back, right), back];
  }

  /**
   * @param {{center: Vector, radius: number}} framed the ball to keep in view
   * @param {number} aspect width over height
   */
  camera({ center, radius }, aspect) {
    const axes = this.#axes();
    const range = (radius * this.zoom * FOCAL_RATIO) / Math.min(aspect, 1);
    const eye = add(add(center, this.slide, radius), axes[2], range);
    const [near, far] = [range / 30, range + 30 * radius];
    const projection = [
      [FOCAL_RATIO / aspect, 0, 0, 0],
      [0, FOCAL_RATIO, 0, 0],
      [0, 0, (far + near) / (near - far), -1],
      [0, 0, (2 * far * near) / (near - far), 0],
    ].flat();
    return { axes, matrix: multiply(projection, invert(fromAxes(axes, eye))) };
  }
}
