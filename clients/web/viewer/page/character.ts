// A loaded file and its clips.
import {
  AnimationMixer,
  Box3,
  type Group,
  LoadingManager,
  type Mesh,
  Texture,
  type WebGLRenderer,
} from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

import { labelGltf } from "../../src/index.js";
import { boneBounds } from "./bones.js";

/** A file's word is not enough to reach the network. */
function keepLocal(url: string): string {
  const { origin, protocol } = new URL(url, location.href);
  return protocol === "data:" || origin === location.origin ? url : "/elsewhere";
}

export class Character {
  readonly root: Group;
  readonly clipNames: string[];
  readonly meshes: Mesh[] = [];
  readonly bounds: Box3;
  readonly facesBack: boolean;
  readonly #gltf: GLTF;
  readonly #mixer: AnimationMixer;

  static async load(url: string, renderer: WebGLRenderer): Promise<Character> {
    const manager = new LoadingManager().setURLModifier(keepLocal);
    const draco = new DRACOLoader(manager).setDecoderPath("/");
    const basis = new KTX2Loader(manager).setTranscoderPath("/").detectSupport(renderer);
    const loader = new GLTFLoader(manager).setMeshoptDecoder(MeshoptDecoder);
    try {
      return new Character(await loader.setDRACOLoader(draco).setKTX2Loader(basis).loadAsync(url));
    } finally {
      draco.dispose();
      basis.dispose();
    }
  }

  private constructor(gltf: GLTF) {
    if (gltf.scenes.length === 0) throw new Error("it has no scene");
    labelGltf(gltf);
    this.#gltf = gltf;
    this.root = gltf.scene;
    this.#mixer = new AnimationMixer(this.root);
    this.clipNames = gltf.animations.map((clip) => clip.name);
    this.facesBack = "VRM" in ((gltf.parser.json as { extensions?: object }).extensions ?? {});
    this.root.traverse((object) => {
      if ("isMesh" in object) this.meshes.push(object as Mesh);
    });
    // The bounds of a skinned mesh are those of its rest pose.
    for (const mesh of this.meshes) Object.assign(mesh, { frustumCulled: false, castShadow: true });
    this.root.updateMatrixWorld(true);
    this.bounds =
      this.meshes.length > 0 ? new Box3().setFromObject(this.root) : boneBounds(this.root);
  }

  /** Any other index gives the rest pose. */
  play(index: number): void {
    this.#mixer.stopAllAction();
    const clip = this.#gltf.animations[index];
    if (clip) this.#mixer.clipAction(clip).play();
  }

  advance(seconds: number): void {
    this.#mixer.update(seconds);
  }

  dispose(): void {
    for (const { geometry, material } of this.meshes) {
      geometry.dispose();
      for (const one of [material].flat()) {
        for (const value of Object.values(one)) if (value instanceof Texture) value.dispose();
        one.dispose();
      }
    }
  }
}
