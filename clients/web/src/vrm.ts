// three-vrm's springs as a physics document. The types are the parts of three-vrm's that are read
// here, so that this package does not depend on it.
import { type Object3D, Vector3 } from "three";

import type { SinewClient } from "./client.js";
import { SinewError } from "./error.js";
import { labelOf } from "./labels.js";
import type { ChainSettings, ColliderSettings, PhysicsDocument, Vector } from "./messages.js";
import { type RigOptions, SinewRig } from "./rig.js";
import { Skeleton } from "./skeleton.js";
import { placeOf } from "./transforms.js";

interface Shape {
  type: string;
  offset?: Vector3;
  tail?: Vector3;
  normal?: Vector3;
  radius?: number;
  inside?: boolean;
}

interface Collider {
  parent: Object3D | null;
  userData: object;
  shape: Shape;
}

interface ColliderGroup {
  colliders: Collider[];
}

interface Joint {
  bone: Object3D;
  child: Object3D | null;
  center: Object3D | null;
  initialLocalChildPosition: Vector3;
  colliderGroups: ColliderGroup[];
  settings: {
    stiffness: number;
    dragForce: number;
    gravityPower: number;
    gravityDir: Vector3;
    hitRadius: number;
  };
}

interface Springs {
  joints: Set<Joint>;
  update(seconds: number): void;
  reset(): void;
}

/** A `VRM` of three-vrm. */
export interface Avatar {
  scene: Object3D;
  springBoneManager?: Springs;
  humanoid?: { normalizedHumanBonesRoot: Object3D };
}

function colliderOf({ parent, shape }: Collider, skeleton: Skeleton): ColliderSettings {
  const common = { shape: shape.type, bone: parent ? skeleton.nameOf(parent) : undefined };
  const offset = shape.offset?.toArray();
  if (shape.type === "plane") return { ...common, point: offset, normal: shape.normal?.toArray() };
  // three-vrm's radius is in the world, and ours is in the bone's space.
  const { x, y, z } = parent?.getWorldScale(new Vector3()) ?? new Vector3(1, 1, 1);
  const radius = Math.max(shape.radius ?? 0, 0) / (Math.cbrt(Math.abs(x * y * z)) || 1);
  const place =
    shape.type === "sphere" ? { center: offset } : { a: offset, b: shape.tail?.toArray() };
  return { ...common, ...place, radius, ...(shape.inside && { inside: true }) };
}

/** Joints that follow each other, and agree in what a chain has only one of. */
function runsOf(joints: Joint[]): Joint[][] {
  const byBone = new Map(joints.map((joint) => [joint.bone, joint]));
  const after = (joint: Joint): Joint | undefined => {
    const next = joint.child ? byBone.get(joint.child) : undefined;
    const groups = joint.colliderGroups;
    const agrees =
      next?.center === joint.center &&
      next.colliderGroups.length === groups.length &&
      next.colliderGroups.every((group, index) => group === groups[index]);
    return agrees ? next : undefined;
  };
  const unique = [...byBone.values()];
  const later = new Set(unique.map(after));
  return unique
    .filter((joint) => !later.has(joint))
    .map((first) => {
      const run = [];
      for (let joint: Joint | undefined = first; joint; joint = after(joint)) run.push(joint);
      return run;
    });
}

function chainOf(run: Joint[], skeleton: Skeleton): ChainSettings {
  /** One value if all joints agree, else the list. */
  const along = (read: (settings: Joint["settings"]) => unknown): unknown => {
    const values = run.map(({ settings }) => read(settings));
    return new Set(values.map(String)).size === 1 ? values[0] : values;
  };
  const skip = run.slice(1).flatMap(({ bone }, before) => {
    const between = [];
    for (let at = bone.parent; at && at !== run[before].bone; at = at.parent) between.push(at);
    return between.map((object) => skeleton.nameOf(object));
  });
  const [{ bone, center }] = run;
  return {
    start: skeleton.nameOf(bone),
    end: skeleton.nameOf(run[run.length - 1].bone),
    ...(skip.length > 0 && { skip }),
    ...(center && { center: skeleton.nameOf(center) }),
    motion: "vrm",
    vrm: {
      stiffness: along(({ stiffness }) => Math.max(stiffness, 0)),
      drag: along(({ dragForce }) => Math.min(Math.max(dragForce, 0), 1)),
      gravity_power: along(({ gravityPower }) => gravityPower),
      gravity_dir: along(({ gravityDir }) => gravityDir.toArray()),
      hit_radius: along(({ hitRadius }) => Math.max(hitRadius, 0)),
    },
  };
}

function tailOf({ bone, child, initialLocalChildPosition }: Joint): Vector {
  return (child ? bone.worldToLocal(placeOf(child)) : initialLocalChildPosition).toArray();
}

/** The document that moves as the avatar's springs do. It puts their bones at rest. */
export function springDocument({ scene, springBoneManager, humanoid }: Avatar): PhysicsDocument {
  springBoneManager?.reset();
  const joints = [...(springBoneManager?.joints ?? [])];
  const groups = [...new Set(joints.flatMap((joint) => joint.colliderGroups))].filter(
    (group) => group.colliders.length > 0,
  );
  const groupNames = new Map(groups.map((group, index) => [group, `vrm.${index}`]));
  const memberships = new Map<Collider, string[]>();
  for (const [{ colliders }, name] of groupNames) {
    for (const one of colliders) memberships.set(one, [...(memberships.get(one) ?? []), name]);
  }
  // three-vrm's own objects are no bones, and would only cost time in each frame.
  for (const helper of [...memberships.keys(), humanoid?.normalizedHumanBonesRoot]) {
    const object = helper as Object3D | undefined;
    if (object) object.userData.sinew = { ...labelOf(object), ignore: true };
  }
  scene.updateMatrixWorld(true);
  const skeleton = new Skeleton(scene);
  const runs = runsOf(joints);
  const ends = runs.map((run) => run[run.length - 1]);
  return {
    version: 1,
    chains: runs.map((run) => ({
      ...chainOf(run, skeleton),
      colliders: run[0].colliderGroups.flatMap((group) => groupNames.get(group) ?? []),
    })),
    colliders: [...memberships].map(([one, groups]) => ({ ...colliderOf(one, skeleton), groups })),
    tails: Object.fromEntries(ends.map((joint) => [skeleton.nameOf(joint.bone), tailOf(joint)])),
  };
}

/**
 * From now on `vrm.update` runs the avatar's springs in Sinew, until the rig is disposed of. Call it
 * while the avatar is in its rest pose.
 */
export function takeOverSprings(client: SinewClient, vrm: Avatar, options?: RigOptions): SinewRig {
  const springs = vrm.springBoneManager;
  if (!springs) throw new SinewError("invalid_params", "the avatar has no springs: use setUp");
  const physics = springDocument(vrm);
  const bones = [...springs.joints].map(({ bone }) => bone);
  // three-vrm keeps these matrices up to date itself.
  for (const bone of bones) bone.matrixAutoUpdate = true;

  const rig = new (class extends SinewRig {
    override dispose(): void {
      super.dispose();
      for (const method of ["update", "reset"]) Reflect.deleteProperty(springs, method);
      for (const bone of bones) bone.matrixAutoUpdate = false;
      springs.reset();
    }
  })(client, vrm.scene, physics, options);
  // A world steps its rigs itself.
  springs.update = options?.world ? () => undefined : (seconds) => rig.update(seconds);
  springs.reset = () => rig.reset();
  return rig;
}
