export { SinewClient, SinewError, type ClientOptions } from "./client.js";
export { SinewFollower } from "./follower.js";
export { labelGltf } from "./labels.js";
export type * from "./messages.js";
export { SinewRig, type RigOptions } from "./rig.js";
