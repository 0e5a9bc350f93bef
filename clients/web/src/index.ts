export { type ClientOptions, SinewClient } from "./client.js";
export { SinewError } from "./error.js";
export { SinewFollower } from "./follower.js";
export { labelGltf } from "./labels.js";
export type * from "./messages.js";
export { type RigOptions, SinewRig } from "./rig.js";
export { type Found, setUp, type SetUpOptions } from "./setup.js";
export { type Avatar, springDocument, takeOverSprings } from "./vrm.js";
export { SinewWorld } from "./world.js";
