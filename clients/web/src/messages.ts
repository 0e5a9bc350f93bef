// The shapes on the wire. Results may gain keys, and `describe` lists every setting.

export type Vector = [number, number, number];

/** A chain, a collider, a link or a group of settings such as `wind`. */
export type Settings = Record<string, unknown>;

export interface ChainSettings extends Settings {
  start: string;
  end?: string;
  name?: string;
  preset?: string;
  group?: string;
}

export interface ColliderSettings extends Settings {
  shape: string;
  name?: string;
  bone?: string;
  /** For a mesh: the object whose geometry to use, in place of `vertices` and `triangles`. */
  node?: string;
}

export interface PhysicsDocument extends Settings {
  version?: number;
  groups?: Record<string, Settings>;
  chains?: ChainSettings[];
  colliders?: ColliderSettings[];
  links?: Settings[];
  forces?: Settings[];
  /** The far ends of bones, each in its own space, by name. */
  tails?: Record<string, Vector>;
}

export interface BoneDefinition {
  name: string;
  parent: number;
  translation: Vector;
  rotation: [number, number, number, number];
  scale: Vector;
  tail?: Vector;
}

/** The result of `rig.create` and `rig.update`. */
export interface RigInfo {
  rig: number;
  outputs: number[];
  reference_length: number;
  dummies: { inter_bone: number; tip: number; bridge: number };
  warnings: string[];
}

/** Draws a simulated bone's far end to a point in the world. */
export interface Pin {
  bone: string;
  target: Vector;
  /** From 0 to 1, which is the default. */
  strength?: number;
}

/** Without `chains`, or `point` and `radius`, it hits the whole rig. */
export interface Kick {
  /** In world units a second. */
  velocity?: Vector;
  chains?: string[];
  point?: Vector;
  radius?: number;
}

export interface WorldDefinition {
  colliders: ColliderSettings[];
  wind?: Settings;
  forces?: Settings[];
}
