// Plays a baked avatar in three-vrm at 60 fps, and prints each frame's local transforms, twice:
// `stock` from the .vrma through three-vrm-animation, `sameBody` from the bake's own body tracks.
import { readFile } from "node:fs/promises";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import { AnimationMixer, LoopOnce, Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [avatarPath, clipPath] = process.argv.slice(2);

async function load(path) {
  const loader = new GLTFLoader()
    .register(() => ({ name: "no-images", loadTexture: async () => new Texture() }))
    .register((parser) => new VRMLoaderPlugin(parser))
    .register((parser) => new VRMAnimationLoaderPlugin(parser));
  return loader.parseAsync(new Uint8Array(await readFile(path)).buffer, "");
}

async function play(avatar, clip, afterPosing) {
  const { scene, springBoneManager: springs } = avatar.userData.vrm;
  const nodes = await avatar.parser.getDependencies("node");
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;
  const frames = [];
  for (let frame = 0; frame <= clip.duration * 60; frame++) {
    mixer.update(frame ? 1 / 60 : 0);
    afterPosing();
    if (frame) springs.update(1 / 60);
    scene.updateMatrixWorld(true);
    if (!frame) springs.reset();
    frames.push(nodes.map((node) => [...node.position, ...node.quaternion]));
  }
  return frames;
}

async function playStock() {
  const avatar = await load(avatarPath);
  const { vrm } = avatar.userData;
  const clip = createVRMAnimationClip((await load(clipPath)).userData.vrmAnimations[0], vrm);
  return play(avatar, clip, () => vrm.humanoid.update());
}

// three-vrm measures each bone from its child's world matrix, which is a frame old unless the
// application updates it, as this does.
async function playSameBody() {
  const avatar = await load(avatarPath);
  const { scene, springBoneManager } = avatar.userData.vrm;
  const springs = [...springBoneManager.joints].map((joint) => `${joint.bone.name}.quaternion`);
  const [clip] = avatar.animations;
  clip.tracks = clip.tracks.filter((track) => !springs.includes(track.name));
  return play(avatar, clip, () => scene.updateMatrixWorld(true));
}

console.log(JSON.stringify({ stock: await playStock(), sameBody: await playSameBody() }));
