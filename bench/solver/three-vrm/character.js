// The reference character, as three-vrm's loader would build it from a VRM 1.0 file.
import {
  VRMSpringBoneCollider,
  VRMSpringBoneColliderShapeCapsule,
  VRMSpringBoneColliderShapeSphere,
  VRMSpringBoneJoint,
  VRMSpringBoneManager,
} from "@pixiv/three-vrm";
import { Bone, MathUtils, Quaternion, Vector3 } from "three";

export const FRAME_SECONDS = 1 / 60;
const POSE_COUNT = 241;
const CHAINS_PER_RING = 20;
const BONES_PER_CHAIN = 8;
const BONE_LENGTH = 0.06;
const UP = new Vector3(0, 1, 0);

const SETTINGS = {
  stiffness: 1,
  dragForce: 0.4,
  gravityPower: 0.3,
  gravityDir: new Vector3(0, -1, 0),
  hitRadius: 0.02,
};

const RINGS = [
  { radius: 0.125, height: 1.62 },
  { radius: 0.17, height: 1 },
];

// x, y, z, radius
const SPHERES = [
  [0, 1.6, 0, 0.1],
  [0.07, 1.32, 0.06, 0.07],
  [-0.07, 1.32, 0.06, 0.07],
  [0, 0.98, 0, 0.14],
];

// x and y of each end, radius
const CAPSULES = [
  [0, 1.05, 0, 1.42, 0.11],
  [-0.2, 1.43, 0.2, 1.43, 0.05],
  ...[
    [0.2, 1.43, 0.3, 1.15, 0.045],
    [0.09, 0.92, 0.1, 0.5, 0.08],
    [0.1, 0.5, 0.1, 0.08, 0.055],
  ].flatMap(([ax, ay, bx, by, radius]) => [
    [ax, ay, bx, by, radius],
    [-ax, ay, -bx, by, radius],
  ]),
];

function bodyColliders() {
  const spheres = SPHERES.map(
    ([x, y, z, radius]) =>
      new VRMSpringBoneColliderShapeSphere({ offset: new Vector3(x, y, z), radius }),
  );
  const capsules = CAPSULES.map(
    ([ax, ay, bx, by, radius]) =>
      new VRMSpringBoneColliderShapeCapsule({
        offset: new Vector3(ax, ay, 0),
        tail: new Vector3(bx, by, 0),
        radius,
      }),
  );
  return [...spheres, ...capsules].map((shape) => new VRMSpringBoneCollider(shape));
}

/**
 * The chain's bones, and then the node that marks its tip.
 * @param {Bone} root
 * @param {{radius: number, height: number}} ring
 * @param {number} place
 */
function hangChain(root, ring, place) {
  const angle = ((place + 0.5) / CHAINS_PER_RING) * 2 * Math.PI;
  const outward = new Vector3(1, 0, 0).applyAxisAngle(UP, angle);
  const along = outward.clone().multiplyScalar(0.2).sub(UP).setLength(BONE_LENGTH);
  const nodes = Array.from({ length: BONES_PER_CHAIN + 1 }, () => new Bone());
  nodes.forEach((node, index) => {
    (index === 0 ? root : nodes[index - 1]).add(node);
    node.position.copy(along);
  });
  nodes[0].position.copy(outward).multiplyScalar(ring.radius).setY(ring.height);
  return nodes;
}

export function referenceCharacter() {
  const root = new Bone();
  const colliders = bodyColliders();
  const groups = [{ colliders }];
  // @ts-expect-error three-vrm's types describe an older Object3D.
  root.add(...colliders);
  const springs = new VRMSpringBoneManager();
  for (const ring of RINGS) {
    for (let place = 0; place < CHAINS_PER_RING; place++) {
      const nodes = hangChain(root, ring, place);
      for (let index = 0; index < BONES_PER_CHAIN; index++) {
        springs.addJoint(new VRMSpringBoneJoint(nodes[index], nodes[index + 1], SETTINGS, groups));
      }
    }
  }
  root.updateMatrixWorld(true);
  springs.setInitState();
  return { root, springs };
}

export function referencePoses() {
  return Array.from({ length: POSE_COUNT }, (_, frame) => {
    const time = frame * FRAME_SECONDS;
    const ramp = MathUtils.smoothstep(time, 0, 1);
    const yaw = MathUtils.degToRad(40) * ramp * Math.sin(Math.PI * time);
    return {
      position: new Vector3(0.25 * ramp * Math.sin(1.6 * Math.PI * time), 0, 0),
      rotation: new Quaternion().setFromAxisAngle(UP, yaw),
    };
  });
}
