// The two panes: the animation on the left, the simulation on the right, under one camera.
import { bindInspection } from "./binding.js";
import { Character } from "./character.js";
import { blankSheet, byId, layerSwitches } from "../../../web/overlay/elements.js";
import { frameClip } from "./framing.js";
import { readInspection } from "../../../web/overlay/inspection.js";
import { Orbit } from "./orbit.js";
import {
  drawOverlay,
  drawSkeleton,
  paint,
  PARTICLE_KINDS,
  traceVolume,
} from "../../../web/overlay/overlay.js";
import { Pen } from "../../../web/overlay/pen.js";
import { boundsOf, distance } from "../../../web/overlay/space.js";
import { Stage } from "./stage.js";

/** @import { Bake, Clip, Skeleton } from "./bake.js" */
/** @import { Inspection } from "../../../web/overlay/inspection.js" */
/** @import { Layer } from "../../../web/overlay/overlay.js" */
/** @import { Matrix } from "../../../web/overlay/space.js" */

export const PENETRATION_COLOR = "#ff6b6b";
export const CUT_COLOR = "#ff5ce1";
const CUT_RING_PIXELS = 22;

// In U. Less than this is no bone to point at.
export const LEAST_PENETRATION = 0.0005;

/**
 * The layers that have something in them.
 * @param {Inspection} inspection
 * @param {boolean} hasCharacter
 */
function layersOf(inspection, hasCharacter) {
  /** @type {[Layer, boolean][]} */
  const layers = [
    ["character", hasCharacter],
    ["skeleton", true],
    ["volumes", true],
    ["colliders", inspection.colliders.some(({ shape }) => shape !== "mesh")],
    ["ties", inspection.ties.length > 0],
  ];
  const kinds = PARTICLE_KINDS.filter((kind) => inspection.particles[kind].length > 0);
  return [...layers.filter(([, filled]) => filled).map(([layer]) => layer), ...kinds.reverse()];
}

export class Comparison {
  /** @type {WeakMap<Clip, ReturnType<typeof frameClip>>} */
  #framings = new WeakMap();
  #sheet = byId("overlay", HTMLCanvasElement);
  #overlaySwitch = byId("debug", HTMLInputElement);

  /**
   * @param {Bake} bake
   * @param {Skeleton} skeleton
   * @param {() => void} changed asks for another picture
   */
  constructor(bake, skeleton, changed) {
    const gl = byId("scene", HTMLCanvasElement).getContext("webgl2", { stencil: true });
    const packed = bake.character;
    this.skeleton = skeleton;
    this.character = gl && packed?.surfaces.length ? new Character(packed) : undefined;
    this.stage = gl && new Stage(gl, this.character, changed);
    const rest = readInspection(bake.inspection);
    this.inspect = bindInspection(rest, bake.collider_bones, skeleton);
    const { low, high } = boundsOf(this.#outline(skeleton.restPose));
    this.ground = Math.abs(low[1]) < 0.15 * (high[1] - low[1]) ? 0 : low[1];
    this.cell = 2 ** Math.round(Math.log2(distance(low, high) / 8 || 1));
    const fromTheSide = high[2] - low[2] > high[1] - low[1];
    const yaw = (fromTheSide ? 1.25 : 0.6) + (packed?.faces_back ? Math.PI : 0);
    this.orbit = new Orbit(this.#sheet, yaw, changed);

    const omission = gl ? packed?.omission : "Meshes are not shown: this browser has no WebGL 2";
    byId("omission", HTMLElement).textContent = omission ?? "";
    const layers = layersOf(rest, this.character !== undefined);
    this.shown = new Set(layers);
    if (this.character) this.shown.delete("skeleton");
    else byId("debug-label", HTMLElement).hidden = true;
    const key = byId("layers", HTMLFieldSetElement);
    key.append(...layerSwitches(layers, this.shown, changed));
    this.#overlaySwitch.addEventListener("change", () => {
      key.disabled = !this.#overlaySwitch.checked;
      changed();
    });
  }

  /** @param {Matrix[]} pose */
  #outline(pose) {
    const chains = this.inspect(pose).volumes.flatMap(({ a, b }) => [a, b]);
    const body = this.character?.outline(pose) ?? this.skeleton.lines(pose).map(({ b }) => b);
    return [...chains, ...body];
  }

  /**
   * @param {Clip} clip
   * @param {number} frame
   */
  draw(clip, frame) {
    const framing = this.#framings.get(clip) ?? frameClip(clip, (pose) => this.#outline(pose));
    this.#framings.set(clip, framing);
    const poses = [clip.pose(frame, "animation"), clip.pose(frame, "simulation")];
    const [width, height] = [this.#sheet.clientWidth / 2, this.#sheet.clientHeight];
    const framed = framing(poses[0]);
    const camera = this.orbit.camera(framed, width / height);
    const middle = [framed.center[0], this.ground, framed.center[2]];
    const floor = { middle, reach: 2 * framed.radius, cell: this.cell };
    const whole = Math.round(frame);
    const deepestBone = clip.depths[whole] < LEAST_PENETRATION ? -1 : clip.deepestBones[whole];

    const withOverlay = this.#overlaySwitch.checked;
    const dressed = this.shown.has("character") || !withOverlay;
    const context = blankSheet(this.#sheet);
    this.stage?.clear();
    poses.forEach((pose, side) => {
      const pane = { left: side * width, width, height };
      const matrices = dressed ? this.character?.matrices(pose) : undefined;
      this.stage?.draw(pane, camera, floor, matrices);
      if (!withOverlay) return;
      const pen = new Pen(context, camera.matrix, pane);
      this.#drawOverlay(pen, pose, side ? deepestBone : -1);
      const cut = side ? clip.cut(whole) : undefined;
      if (!cut) return;
      context.beginPath();
      pen.disc(cut.at, CUT_RING_PIXELS);
      paint(context, CUT_COLOR, { line: 1, width: 2 });
    });
  }

  /**
   * @param {Pen} pen
   * @param {Matrix[]} pose
   * @param {number} deepestBone
   */
  #drawOverlay(pen, pose, deepestBone) {
    const { context, pane } = pen;
    const inspection = this.inspect(pose);
    context.save();
    context.beginPath();
    context.rect(pane.left, 0, pane.width, pane.height);
    context.clip();
    if (this.shown.has("skeleton")) drawSkeleton(pen, this.skeleton.lines(pose));
    drawOverlay(pen, inspection, this.shown);
    const culprit = inspection.volumes.find(({ bone }) => bone === deepestBone);
    if (culprit && this.shown.has("volumes")) {
      traceVolume(pen, culprit);
      paint(context, PENETRATION_COLOR, { line: 1, fill: 0.45, width: 2 });
    }
    context.restore();
  }
}
