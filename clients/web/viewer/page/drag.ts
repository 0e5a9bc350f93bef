// Lets the pointer carry the character about.
import { Plane, type Ray, Raycaster, Vector2, Vector3 } from "three";

import { boneBounds } from "./bones.js";
import type { Stage } from "./stage.js";

const RADIANS_PER_PIXEL = 0.015;

function rayThrough({ sheet, camera }: Stage, { clientX, clientY }: PointerEvent): Ray {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  const spot = new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
  const caster = new Raycaster();
  caster.setFromCamera(spot, camera);
  return caster.ray;
}

/** The box around its bones is easier to hit than a thin limb in motion, and needs no mesh. */
function hitCharacter(stage: Stage, event: PointerEvent): Vector3 | null {
  const bounds = boneBounds(stage.holder);
  bounds.expandByScalar(bounds.getSize(new Vector3()).length() / 20);
  return rayThrough(stage, event).intersectBox(bounds, new Vector3());
}

export function enableDragging(stage: Stage, allowed: () => boolean): void {
  const { sheet, holder, camera } = stage;
  const plane = new Plane();
  let grip: Vector3 | undefined;

  // Before the orbit controls, which get the pointer only if it misses.
  const press = (event: PointerEvent): void => {
    const hit = event.button === 0 && allowed() ? hitCharacter(stage, event) : null;
    if (!hit) return;
    event.stopImmediatePropagation();
    sheet.setPointerCapture(event.pointerId);
    plane.setFromNormalAndCoplanarPoint(camera.getWorldDirection(new Vector3()), hit);
    grip = hit;
  };
  sheet.addEventListener("pointerdown", press, { capture: true });
  sheet.addEventListener("lostpointercapture", () => (grip = undefined));
  sheet.addEventListener("pointermove", (event) => {
    sheet.style.cursor = grip ? "grabbing" : allowed() && hitCharacter(stage, event) ? "grab" : "";
    const point = grip && rayThrough(stage, event).intersectPlane(plane, new Vector3());
    if (!grip || !point) return;
    if (event.shiftKey) holder.rotation.y += event.movementX * RADIANS_PER_PIXEL;
    else holder.position.add(point).sub(grip);
    holder.position.y = Math.max(holder.position.y, 0);
    grip = point;
  });
}
