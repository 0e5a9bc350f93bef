// What a physics document calls each object. The loader's own `name` will not do: it drops dots,
// colons and spaces, and numbers namesakes in its own way.
import type { Object3D } from "three";

import type { Vector } from "./messages.js";

/** An object's `userData.sinew`. It survives cloning. */
interface Label {
  name?: string;
  /** The bone's far end, in its own space. */
  tail?: Vector;
}

interface GltfJson {
  nodes?: { name?: string; children?: number[] }[];
  extensions?: { VRM?: { secondaryAnimation?: { boneGroups?: { bones?: number[] }[] } } };
}

/** The part of GLTFLoader's result that is read here. */
interface LoadedGltf {
  parser: { json: unknown; associations: Map<unknown, { nodes?: number } | undefined> };
  scene: Object3D;
}

const VRM0_TIP_METRES = 0.07;

export function labelOf(object: Object3D): Label {
  return (object.userData.sinew ?? {}) as Label;
}

/** Its name in the file it came from. */
export function fileNameOf(object: Object3D): string | undefined {
  const name: unknown = labelOf(object).name ?? object.userData.name;
  return typeof name === "string" ? name : undefined;
}

export function countEach(names: (string | undefined)[]): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

function vrm0SpringNodes({ nodes = [], extensions }: GltfJson): Set<number> {
  const groups = extensions?.VRM?.secondaryAnimation?.boneGroups ?? [];
  const springs = new Set(groups.flatMap((group) => group.bones ?? []));
  for (const node of springs) nodes[node]?.children?.forEach((child) => springs.add(child));
  return springs;
}

/**
 * Makes a loaded file's skeleton the one that the `sinew` command sees, so that their physics
 * documents agree. Only a file with unnamed nodes, namesakes or VRM 0.x springs needs it. Call it
 * at rest, before cloning.
 */
export function labelGltf({ parser, scene }: LoadedGltf): void {
  const json = parser.json as GltfJson;
  const nodes = json.nodes ?? [];
  const counts = countEach(nodes.map((node) => node.name));
  const springs = vrm0SpringNodes(json);
  scene.traverse((object) => {
    const index = parser.associations.get(object)?.nodes;
    if (index === undefined) return;
    const { name = "", children = [] } = nodes[index];
    const label: Label = { name: name && counts.get(name) === 1 ? name : `${name}#${index}` };
    if (springs.has(index) && children.length === 0 && object.position.lengthSq() > 0) {
      const onward = object.position.clone().setLength(VRM0_TIP_METRES);
      label.tail = onward.applyQuaternion(object.quaternion.clone().invert()).toArray();
    }
    object.userData.sinew = label;
  });
}
