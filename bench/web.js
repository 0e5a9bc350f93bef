// sinew-three in the page beside three-vrm, on the same springs of the reference character.
//
// A frame poses the root and updates the springs, which reads and writes the scene's bones. The
// second pair adds the pass over the scene's matrices that a renderer makes after either.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { FRAME_SECONDS, referenceCharacter, referencePoses } from "./solver/three-vrm/character.js";

const [WARM_UP_ROUNDS, ROUNDS] = [8, 25];

/** @type {(url: string) => Promise<typeof import("../clients/web/src/index.js")>} */
const load = (url) => import(url);
const { SinewClient, takeOverSprings } = await load("../clients/web/dist/index.js");
const poses = referencePoses();

/**
 * Each call of the result plays the clip once, and gives the CPU's nanoseconds a bone and frame.
 * @param {boolean} isOurs
 * @param {boolean} updatesScene
 */
async function contender(isOurs, updatesScene) {
  const { root, springs } = referenceCharacter();
  if (isOurs) {
    const avatar = /** @type {unknown} */ ({ scene: root, springBoneManager: springs });
    await takeOverSprings(
      new SinewClient(),
      /** @type {import("../clients/web/src/index.js").Avatar} */ (avatar),
    ).ready();
  }
  return () => {
    const start = process.cpuUsage();
    for (const { position, rotation } of poses) {
      root.position.copy(position);
      root.quaternion.copy(rotation);
      springs.update(FRAME_SECONDS);
      if (updatesScene) root.updateMatrixWorld();
    }
    const { user, system } = process.cpuUsage(start);
    return (1000 * (user + system)) / (poses.length * springs.joints.size);
  };
}

console.log("| ns a bone and frame | three-vrm | Sinew | Ratio |\n|---|---|---|---|");
for (const updatesScene of [false, true]) {
  const pair = [await contender(false, updatesScene), await contender(true, updatesScene)];
  const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, () => pair.map((play) => play()));
  const [theirs, ours] = pair.map(
    (_, side) =>
      rounds
        .slice(WARM_UP_ROUNDS)
        .map((round) => round[side])
        .sort((a, b) => a - b)[ROUNDS >> 1],
  );
  const name = updatesScene ? "With the renderer's pass" : "The springs' update";
  console.log(
    `| ${name} | ${theirs.toFixed(0)} | ${ours.toFixed(0)} | ${(theirs / ours).toFixed(1)}× |`,
  );
}
const { length } = gzipSync(
  readFileSync(new URL("../clients/web/wasm/module.js", import.meta.url)),
);
console.log(`\nThe module is ${(length / 1000).toFixed(0)} KB in gzip.`);
