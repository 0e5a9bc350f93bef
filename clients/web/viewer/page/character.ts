// A loaded file and its clips.
import type { VRM } from "@pixiv/three-vrm";
import {
  createVRMAnimationClip,
  type VRMAnimation,
  VRMLookAtQuaternionProxy,
} from "@pixiv/three-vrm-animation";
import {
  type AnimationAction,
  type AnimationClip,
  AnimationMixer,
  Box3,
  type Group,
  type Mesh,
  type Object3D,
  PropertyBinding,
  Texture,
} from "three";

import {
  type Found,
  labelGltf,
  type PhysicsDocument,
  type Settings,
  setUp,
  type SinewClient,
  springDocument,
} from "../../src/index.js";
import { fileNameOf } from "../../src/labels.js";
import { boneBounds } from "./bones.js";
import { type Asset, stemOf } from "./files.js";

const vrmAnimationsOf = ({ gltf }: Asset): VRMAnimation[] | undefined =>
  gltf.userData.vrmAnimations as VRMAnimation[] | undefined;

function meshesOf(root: Object3D): Mesh[] {
  return root.getObjectsByProperty("isMesh", true) as Mesh[];
}

export const hasMeshes = ({ gltf }: Asset): boolean => meshesOf(gltf.scene).length > 0;

export const isVrmClip = (asset: Asset): boolean =>
  vrmAnimationsOf(asset) !== undefined || /\.vrma$/i.test(asset.files[0].name);

export class Character {
  readonly asset: Asset;
  readonly root: Group;
  readonly meshes: Mesh[];
  readonly bounds: Box3;
  readonly facesBack: boolean;
  /** The file's own, and then those of other files. */
  readonly clips: AnimationClip[];
  readonly #vrm?: VRM;
  readonly #springs?: PhysicsDocument;
  readonly #mixer: AnimationMixer;
  #action?: AnimationAction;

  constructor(asset: Asset) {
    const { gltf } = (this.asset = asset);
    labelGltf(gltf);
    this.root = gltf.scene;
    this.clips = [...gltf.animations];
    this.#mixer = new AnimationMixer(this.root);
    this.#vrm = (gltf.userData.vrm as VRM | null) ?? undefined;
    this.facesBack = this.#vrm?.meta.metaVersion === "0";
    if (this.#vrm?.lookAt) {
      const gaze = new VRMLookAtQuaternionProxy(this.#vrm.lookAt);
      this.root.add(Object.assign(gaze, { name: "gaze" }));
    }
    // What three-vrm adds to the scene is no part of the file's skeleton.
    this.root.traverse((object) => {
      const isAdded = object !== this.root && !("isMesh" in object) && !object.userData.sinew;
      if (isAdded && fileNameOf(object) === undefined) object.userData.sinew = { ignore: true };
    });
    const springs = (this.#vrm?.springBoneManager ?? gltf.userData.vrmSpringBoneManager) as
      VRM["springBoneManager"] | null;
    if (springs) {
      this.#springs = springDocument({ scene: this.root, springBoneManager: springs });
      for (const { bone } of springs.joints) bone.matrixAutoUpdate = true;
      springs.update = () => undefined;
    }
    this.meshes = meshesOf(this.root);
    // The bounds of a skinned mesh are those of its rest pose.
    for (const mesh of this.meshes) Object.assign(mesh, { frustumCulled: false, castShadow: true });
    this.root.updateMatrixWorld(true);
    this.bounds =
      this.meshes.length > 0 ? new Box3().setFromObject(this.root) : boneBounds(this.root);
  }

  /** The clips of another file that it can play: VRM animations, or tracks for its own bones. */
  clipsFrom(asset: Asset): AnimationClip[] {
    const vrm = this.#vrm;
    const fits = ({ tracks }: AnimationClip): boolean => {
      const nodes = tracks.map(({ name }) => PropertyBinding.parseTrackName(name).nodeName);
      return nodes.filter((node) => this.root.getObjectByName(node)).length > nodes.length / 2;
    };
    const clips = isVrmClip(asset)
      ? (vrmAnimationsOf(asset) ?? []).flatMap((one) =>
          vrm ? createVRMAnimationClip(one, vrm) : [],
        )
      : asset.gltf.animations.filter(fits).map((clip) => clip.clone());
    const stem = stemOf(asset.files[0]);
    for (const clip of clips) clip.name = clips.length === 1 ? stem : `${stem}: ${clip.name}`;
    return clips;
  }

  /** Without a clip, it takes the rest pose. */
  play(clip?: AnimationClip): void {
    this.#mixer.stopAllAction();
    this.#action = clip && this.#mixer.clipAction(clip).play();
    if (this.#vrm) {
      const { humanoid } = this.#vrm;
      humanoid.update();
      // A glTF clip moves the bones themselves, and this would put them back.
      humanoid.autoUpdateHumanBones = !clip?.tracks.some(({ name }) =>
        name.startsWith(`${humanoid.getRawBoneNode("hips")?.name}.`),
      );
    }
    this.advance(0);
  }

  advance(seconds: number): void {
    this.#mixer.update(seconds);
    this.#vrm?.update(seconds);
  }

  /** The clip goes on afterwards from where it was. */
  atRest<Result>(work: () => Result): Result {
    const [clip, time] = [this.#action?.getClip(), this.#action?.time ?? 0];
    this.play();
    try {
      return work();
    } finally {
      this.play(clip);
      this.advance(time);
    }
  }

  /** By default it adds to the avatar's own springs. */
  setUp(client: SinewClient, physics = this.#springs, options?: Settings): Promise<Found> {
    const roles = Object.entries(this.#vrm?.humanoid.rawHumanBones ?? {});
    const humanoid = this.#vrm && Object.fromEntries(roles.map(([role, { node }]) => [role, node]));
    return this.atRest(() => setUp(client, this.root, { humanoid, physics, options }));
  }

  dispose(): void {
    for (const { geometry, material } of this.meshes) {
      geometry.dispose();
      for (const one of [material].flat()) {
        const { uniforms = {} } = one as { uniforms?: Record<string, { value: unknown }> };
        const parts: unknown[] = [
          Object.values(one),
          Object.values(uniforms).map(({ value }) => value),
        ];
        for (const part of parts.flat()) if (part instanceof Texture) part.dispose();
        one.dispose();
      }
    }
  }
}
