// Prints the codes of the Khronos validator's errors in each file, as JSON.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { validateBytes } from "gltf-validator";

const codes = [];
for (const path of process.argv.slice(2)) {
  const { issues } = await validateBytes(await readFile(path), {
    externalResourceFunction: (uri) => readFile(join(dirname(path), decodeURIComponent(uri))),
  });
  codes.push(issues.messages.filter((issue) => issue.severity === 0).map((issue) => issue.code));
}
console.log(JSON.stringify(codes));
