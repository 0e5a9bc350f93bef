// What a document in a file may have and the wire may not: `tails`, and mesh colliders that name a
// `node`. The daemon knows no assets.
import { Matrix4, type Mesh, type SkinnedMesh, Vector3 } from "three";

import { SinewError } from "./error.js";
import type { BoneDefinition, ColliderSettings, PhysicsDocument } from "./messages.js";
import { isMeshPart, type Skeleton } from "./skeleton.js";

interface Geometry {
  vertices: number[];
  triangles: number[];
  joints: number[];
  weights: number[];
}

function appendTriangles({ geometry }: Mesh, into: Geometry): void {
  const first = into.vertices.length / 3;
  const count = geometry.index?.count ?? geometry.attributes.position.count;
  for (let corner = 0; corner < count; corner++) {
    into.triangles.push(first + (geometry.index?.getX(corner) ?? corner));
  }
}

/** In the mesh's own space. */
function appendRigid({ geometry }: Mesh, into: Geometry): void {
  const { position } = geometry.attributes;
  for (let vertex = 0; vertex < position.count; vertex++) {
    into.vertices.push(position.getX(vertex), position.getY(vertex), position.getZ(vertex));
  }
}

/** In the world, at rest. */
function appendSkinned(mesh: SkinnedMesh, skeleton: Skeleton, into: Geometry): void {
  const { position, skinIndex, skinWeight } = mesh.geometry.attributes;
  const joints = mesh.skeleton.bones.map((object, joint) => {
    const bone = skeleton.indexOf.get(object);
    if (bone === undefined) {
      throw new SinewError(
        "invalid_params",
        `the joint "${object.name}" is outside the rig's root`,
      );
    }
    const matrix = new Matrix4().multiplyMatrices(
      mesh.skeleton.boneInverses[joint],
      mesh.bindMatrix,
    );
    return { bone, matrix: matrix.premultiply(skeleton.restMatrices[bone]) };
  });
  const [point, sum] = [new Vector3(), new Vector3()];
  for (let vertex = 0; vertex < position.count; vertex++) {
    sum.set(0, 0, 0);
    for (let slot = 0; slot < 4; slot++) {
      const { bone, matrix } = joints[skinIndex.getComponent(vertex, slot)] ?? joints[0];
      const weight = skinWeight.getComponent(vertex, slot);
      sum.addScaledVector(point.fromBufferAttribute(position, vertex).applyMatrix4(matrix), weight);
      into.joints.push(bone);
      into.weights.push(weight);
    }
    into.vertices.push(sum.x, sum.y, sum.z);
  }
}

function meshesOf(skeleton: Skeleton, node: string, path: string): Mesh[] {
  const object = skeleton.objects.find((_, bone) => skeleton.bones[bone].name === node);
  const parts = object ? [object, ...object.children.filter(isMeshPart)] : [];
  const meshes = parts.filter((part): part is Mesh => "isMesh" in part);
  if (meshes.length > 0) return meshes;
  throw new SinewError("invalid_params", `${path}: no object named "${node}" has a mesh`);
}

export const isSkinned = (mesh: Mesh): mesh is SkinnedMesh => "isSkinnedMesh" in mesh;

export function geometryOf(meshes: Mesh[], skeleton: Skeleton): object {
  const geometry: Geometry = { vertices: [], triangles: [], joints: [], weights: [] };
  const skinned = meshes.every(isSkinned);
  for (const mesh of meshes) {
    appendTriangles(mesh, geometry);
    if (skinned) appendSkinned(mesh as SkinnedMesh, skeleton, geometry);
    else appendRigid(mesh, geometry);
  }
  return {
    vertices: new Float32Array(geometry.vertices),
    triangles: new Uint32Array(geometry.triangles),
    joints: skinned ? new Uint32Array(geometry.joints) : undefined,
    weights: skinned ? new Float32Array(geometry.weights) : undefined,
  };
}

/**
 * The document as the daemon takes it. Geometry that the daemon has from the document `inForce` is
 * not sent again, so that tuning stays cheap.
 */
export function wireDocument(
  physics: PhysicsDocument,
  skeleton: Skeleton,
  inForce?: PhysicsDocument,
): PhysicsDocument {
  const resolve = (collider: ColliderSettings, index: number): ColliderSettings => {
    const { node, ...rest } = collider;
    if (node === undefined) return collider;
    const meshes = meshesOf(skeleton, node, `colliders[${index}].node`);
    const name = collider.name ?? node;
    const bone = collider.bone ?? (meshes.every(isSkinned) ? undefined : node);
    const kept = inForce?.colliders?.some(
      (old) => old.node === node && (old.name ?? node) === name,
    );
    return { ...rest, name, bone, ...(kept ? {} : geometryOf(meshes, skeleton)) };
  };
  const { colliders } = physics;
  const resolved = Array.isArray(colliders) ? colliders.map(resolve) : colliders;
  return { ...physics, tails: undefined, colliders: resolved };
}

export function bonesWithTails({ tails }: PhysicsDocument, { bones }: Skeleton): BoneDefinition[] {
  const unused = new Map(Object.entries(tails ?? {}));
  const result = bones.map((bone) => {
    const tail = unused.get(bone.name) ?? bone.tail;
    unused.delete(bone.name);
    return { ...bone, tail };
  });
  for (const name of unused.keys()) {
    throw new SinewError("invalid_params", `tails: no bone is named "${name}"`);
  }
  return result;
}
