// Lets the pointer pull at hair and cloth, and carry the character about by the rest.
import {
  type Intersection,
  type Object3D,
  Plane,
  Raycaster,
  type SkinnedMesh,
  Sphere,
  Vector2,
  Vector3,
} from "three";

import { boneBounds } from "./bones.js";
import type { Stage } from "./stage.js";
import type { Workpiece } from "./workpiece.js";

const RADIANS_PER_PIXEL = 0.015;
// A joint this near to the pointer, as an angle from the camera, is taken even where no mesh is hit.
const REACH_RADIANS = 0.012;
const LEAST_WEIGHT = 0.3;

interface Grip {
  point: Vector3;
  /** A simulated bone, and where its far end is drawn to. */
  pulled?: { bone: string; end: Vector3 };
}

function casterThrough({ sheet, camera }: Stage, { clientX, clientY }: PointerEvent): Raycaster {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  const spot = new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
  const caster = new Raycaster();
  caster.setFromCamera(spot, camera);
  return caster;
}

/** The box around its bones is easier to hit than a thin limb in motion, and needs no mesh. */
function hitBox(stage: Stage, { ray }: Raycaster): Vector3 | null {
  const bounds = boneBounds(stage.holder);
  bounds.expandByScalar(bounds.getSize(new Vector3()).length() / 20);
  return ray.intersectBox(bounds, new Vector3());
}

function hitMesh({ character }: Workpiece, caster: Raycaster): Intersection | undefined {
  // A skinned mesh keeps the bounds of the pose in which they were first asked for.
  const unbounded = { boundingSphere: new Sphere(new Vector3(), 1e9), boundingBox: null };
  for (const mesh of character.meshes) if ("isSkinnedMesh" in mesh) Object.assign(mesh, unbounded);
  return character.root.visible
    ? caster.intersectObjects(character.meshes, false).at(0)
    : undefined;
}

/** What moves the mesh at a hit, the strongest first. */
function moversOf({ object, face }: Intersection): (Object3D | null)[] {
  if (!("isSkinnedMesh" in object) || !face) return [object, object.parent];
  const { geometry, skeleton } = object as SkinnedMesh;
  const { skinIndex, skinWeight } = geometry.attributes;
  return [0, 1, 2, 3]
    .map((slot) => [skinWeight.getComponent(face.a, slot), skinIndex.getComponent(face.a, slot)])
    .filter(([weight]) => weight >= LEAST_WEIGHT)
    .sort(([a], [b]) => b - a)
    .map(([, joint]) => skeleton.bones[joint]);
}

function gripAt(stage: Stage, piece: Workpiece, caster: Raycaster): Grip | undefined {
  const { objects, boneNames } = piece.rig;
  const { inspection, origin = new Vector3() } = piece.inspect() ?? {};
  const ends = new Map(
    inspection?.volumes.map(({ bone, b }) => [bone, new Vector3(...b).add(origin)]),
  );
  const { ray } = caster;
  const angleTo = (end: Vector3): number => ray.distanceToPoint(end) / ray.origin.distanceTo(end);
  const hit = hitMesh(piece, caster);
  const candidates = hit
    ? moversOf(hit).flatMap((mover) => [...ends].filter(([bone]) => objects[bone] === mover))
    : [...ends]
        .filter(([, end]) => angleTo(end) < REACH_RADIANS)
        .sort(([, a], [, b]) => angleTo(a) - angleTo(b));
  for (const [bone, end] of candidates) {
    return {
      point: hit?.point ?? ray.closestPointToPoint(end, new Vector3()),
      pulled: { bone: boneNames[bone], end },
    };
  }
  const point = hit?.point ?? hitBox(stage, caster);
  return point ? { point } : undefined;
}

export class Dragging {
  readonly #stage: Stage;
  readonly #plane = new Plane();
  #held?: Grip & { piece: Workpiece };

  /** `driven` gives the character, while it may be dragged. */
  constructor(stage: Stage, driven: () => Workpiece | undefined) {
    const { sheet } = (this.#stage = stage);
    // Before the orbit controls, which get the pointer only if it misses.
    sheet.addEventListener("pointerdown", (event) => this.#press(event, driven()), {
      capture: true,
    });
    sheet.addEventListener("lostpointercapture", () => {
      if (this.#held?.pulled) this.#held.piece.pull();
      this.#held = undefined;
    });
    sheet.addEventListener("pointermove", (event) => {
      const caster = casterThrough(stage, event);
      sheet.style.cursor = this.#held
        ? "grabbing"
        : driven() && hitBox(stage, caster)
          ? "grab"
          : "";
      this.#move(event, caster);
    });
  }

  get isPulling(): boolean {
    return this.#held?.pulled !== undefined;
  }

  #press(event: PointerEvent, piece?: Workpiece): void {
    const stage = this.#stage;
    const grip = event.button === 0 && piece && gripAt(stage, piece, casterThrough(stage, event));
    if (!grip) return;
    event.stopImmediatePropagation();
    stage.sheet.setPointerCapture(event.pointerId);
    this.#plane.setFromNormalAndCoplanarPoint(
      stage.camera.getWorldDirection(new Vector3()),
      grip.point,
    );
    this.#held = { ...grip, piece, ...(event.shiftKey && { pulled: undefined }) };
  }

  #move(event: PointerEvent, { ray }: Raycaster): void {
    const [held, { holder }] = [this.#held, this.#stage];
    const point = held && ray.intersectPlane(this.#plane, new Vector3());
    if (!held || !point) return;
    if (held.pulled) {
      const { bone, end } = held.pulled;
      held.piece.pull({ bone, target: end.add(point).sub(held.point).toArray() });
    } else if (event.shiftKey) {
      holder.rotation.y += event.movementX * RADIANS_PER_PIXEL;
    } else {
      holder.position.add(point).sub(held.point);
      holder.position.y = Math.max(holder.position.y, 0);
    }
    held.point = point;
  }
}
