// three-vrm's spring bones on the reference character, as a peer of the solver benchmark.
//
// For each line "N" on standard input it runs N frames, and prints the nanoseconds per bone per
// step, by the clock and of CPU. It ends with its input. A frame is what a program must do for its
// springs and no more: pose the root and update the manager, with no pass over the scene and no
// skinning.
import { createInterface } from "node:readline";

import { FRAME_SECONDS, referenceCharacter, referencePoses } from "./character.js";

// Enough for the optimising compiler to have finished with every function on the path.
const WARM_UP_PASSES = 8;

const { root, springs } = referenceCharacter();
const poses = referencePoses();
let nextPose = 0;

/** @param {number} frames */
function nanosecondsPerBone(frames) {
  const start = process.hrtime.bigint();
  const cpuStart = process.cpuUsage();
  for (let frame = 0; frame < frames; frame++) {
    root.position.copy(poses[nextPose].position);
    root.quaternion.copy(poses[nextPose].rotation);
    springs.update(FRAME_SECONDS);
    nextPose = (nextPose + 1) % poses.length;
  }
  const { user, system } = process.cpuUsage(cpuStart);
  const spent = [Number(process.hrtime.bigint() - start), 1e3 * (user + system)];
  return spent.map((nanoseconds) => nanoseconds / (frames * springs.joints.size));
}

for (let pass = 0; pass < WARM_UP_PASSES; pass++) nanosecondsPerBone(poses.length);

for await (const line of createInterface({ input: process.stdin })) {
  if (!/^\s*[1-9]\d*\s*$/.test(line)) {
    console.error(`three-vrm peer: expected a count of frames, got ${JSON.stringify(line)}`);
    process.exit(2);
  }
  console.log(nanosecondsPerBone(Number(line)).join(" "));
}
