// Writes the viewer as a static site into the folder that it is given.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { buildPage } from "./bundle.js";

const folder = process.argv[2];
await mkdir(folder, { recursive: true });
for (const [name, content] of await buildPage(false)) await writeFile(join(folder, name), content);
