import type { Mesh, Object3D } from "three";

import type { SinewClient } from "./client.js";
import { bonesWithTails, geometryOf, isSkinned, wireDocument } from "./document.js";
import type { PhysicsDocument, Settings } from "./messages.js";
import { Skeleton } from "./skeleton.js";

export interface SetUpOptions {
  /** The object of each VRM role, such as `hips`. */
  humanoid?: Record<string, Object3D>;
  /** A document to add to. */
  physics?: PhysicsDocument;
  /** The `options` of the `setup` method. */
  options?: Settings;
}

export interface Found {
  physics: PhysicsDocument;
  /** What it chose, and why. */
  notes: string[];
}

/** Finds chains, links and colliders from the bones and skins under `root`, in their rest pose. */
export async function setUp(
  client: SinewClient,
  root: Object3D,
  { humanoid, physics, options }: SetUpOptions = {},
): Promise<Found> {
  const skeleton = new Skeleton(root);
  const skins: object[] = [];
  const joints = new Set<string>();
  root.traverse((object) => {
    const mesh = object as Mesh;
    if (!isSkinned(mesh)) return;
    skins.push(geometryOf([mesh], skeleton));
    for (const joint of mesh.skeleton.bones) joints.add(skeleton.nameOf(joint));
  });
  const roles = Object.entries(humanoid ?? {}).map(([role, object]) => [
    role,
    skeleton.nameOf(object),
  ]);
  const params = {
    bones: bonesWithTails(physics ?? {}, skeleton),
    skins,
    humanoid: humanoid && (Object.fromEntries(roles) as object),
    physics: physics && wireDocument(physics, skeleton),
    options: { bones: joints.size > 0 ? [...joints] : undefined, ...options },
  };
  await client.ready();
  const { tails, ...found } = await client.call<Found & Pick<PhysicsDocument, "tails">>(
    "setup",
    params,
  );
  const allTails = { ...physics?.tails, ...tails };
  if (Object.keys(allTails).length > 0) found.physics.tails = allTails;
  // Meshes went as geometry, and a document in a file names their nodes.
  physics?.colliders?.forEach((collider, index) => {
    if (collider.node !== undefined) found.physics.colliders?.splice(index, 1, collider);
  });
  return found;
}
