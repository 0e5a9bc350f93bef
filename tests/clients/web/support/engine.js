// A small three.js program in the page, whose frames the tests run one by one.
import * as three from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { referenceCharacter } from "../../../../bench/solver/three-vrm/character.js";
import * as sinew from "../../../../clients/web/src/index.js";

// Long, so that a chain settles in few round trips.
const FRAME = 1 / 12;

async function until(probe) {
  while (!probe()) await new Promise((done) => setTimeout(done, 2));
}

async function loadSample(clip) {
  const gltf = await new GLTFLoader().loadAsync("sample.glb");
  const mixer = new three.AnimationMixer(gltf.scene);
  mixer.clipAction(gltf.animations.find(({ name }) => name.toLowerCase() === clip)).play();
  return { root: gltf.scene, mixer };
}

/** A bone, and from it three more that stick out along X. */
function makeTail() {
  const bones = ["hips", "tail.1", "tail.2", "tail.3"].map((name) => {
    const bone = Object.assign(new three.Bone(), { name });
    bone.position.x = 0.1;
    return bone;
  });
  bones.slice(1).forEach((bone, index) => bones[index].add(bone));
  return bones;
}

/** Runs frames, each after the reply to the last: requests on a rig are answered in order. */
async function run(rig, frames, animate = () => {}) {
  await until(() => rig.info);
  for (let frame = 0; frame < frames; frame++) {
    animate(FRAME);
    rig.update(FRAME);
    await rig.call("rig.save");
  }
}

/** As much of a three-vrm avatar as has to do with springs. */
function springyAvatar() {
  const { root, springs } = referenceCharacter();
  return { scene: root, springBoneManager: springs, update: (seconds) => springs.update(seconds) };
}

const placeOf = (object) => object.getWorldPosition(new three.Vector3()).toArray();

Object.assign(window, sinew, {
  three,
  GLTFLoader,
  FRAME,
  until,
  loadSample,
  makeTail,
  run,
  springyAvatar,
  placeOf,
});
