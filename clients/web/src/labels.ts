// What a physics document calls each object. The loader's own `name` will not do: it drops dots,
// colons and spaces, and numbers namesakes in its own way.
import type { Object3D, Vector3 } from "three";

import type { Vector } from "./messages.js";
import { placeOf } from "./transforms.js";

/** An object's `userData.sinew`. It survives cloning. */
interface Label {
  name?: string;
  /** The bone's far end, in its own space. */
  tail?: Vector;
  /** Leaves it and its descendants out of rigs. */
  ignore?: boolean;
}

interface GltfJson {
  nodes?: { name?: string; children?: number[] }[];
  extensions?: {
    VRM?: { secondaryAnimation?: { boneGroups?: { bones?: number[] }[] } };
    VRMC_springBone?: { springs?: { joints?: { node: number }[] }[] };
  };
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

function setTail(object: Object3D, inWorld: Vector3): void {
  labelOf(object).tail = object.worldToLocal(inWorld).toArray();
}

/** VRM 0.x simulates whole subtrees, and lengthens each leaf. */
function addImpliedTips(
  { nodes = [], extensions }: GltfJson,
  objects: Map<number, Object3D>,
): void {
  const groups = extensions?.VRM?.secondaryAnimation?.boneGroups ?? [];
  const springs = new Set(groups.flatMap((group) => group.bones ?? []));
  for (const node of springs) {
    const [object, children = []] = [objects.get(node), nodes[node]?.children];
    for (const child of children) springs.add(child);
    if (!object?.parent || children.length > 0) continue;
    const place = placeOf(object);
    const onward = place.clone().sub(placeOf(object.parent)).setLength(VRM0_TIP_METRES);
    setTail(object, place.add(onward));
  }
}

/** In VRM 1.0 a spring's last joint only marks its end, and need not be a first child. */
function addSpringEnds({ extensions }: GltfJson, objects: Map<number, Object3D>): void {
  for (const { joints = [] } of extensions?.VRMC_springBone?.springs ?? []) {
    const [last, end] = joints.slice(-2).map(({ node }) => objects.get(node));
    if (last && end) setTail(last, placeOf(end));
  }
}

/**
 * Makes a loaded file's skeleton the one that the `sinew` command sees, so that their physics
 * documents agree. Only a file with unnamed nodes, namesakes or VRM springs needs it. Call it at
 * rest, before scaling or cloning.
 */
export function labelGltf({ parser, scene }: LoadedGltf): void {
  const json = parser.json as GltfJson;
  const nodes = json.nodes ?? [];
  const counts = countEach(nodes.map((node) => node.name));
  const objects = new Map<number, Object3D>();
  scene.updateMatrixWorld(true);
  scene.traverse((object) => {
    const index = parser.associations.get(object)?.nodes;
    if (index === undefined) return;
    const { name = "" } = nodes[index];
    object.userData.sinew = { name: name && counts.get(name) === 1 ? name : `${name}#${index}` };
    objects.set(index, object);
  });
  addImpliedTips(json, objects);
  addSpringEnds(json, objects);
}
