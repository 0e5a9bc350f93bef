// The page with all that it needs.
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

/**
 * Its files, by name.
 * @param {boolean} isServed by serve.js, and not as a static site
 */
export async function buildPage(isServed) {
  const folder = fileURLToPath(new URL("page", import.meta.url));
  const { outputFiles } = await build({
    entryPoints: ["main.ts", "layout.css", "index.html"].map((name) => join(folder, name)),
    loader: { ".html": "copy" },
    bundle: true,
    // A browser runs no module from a file: URL.
    format: "iife",
    define: { IS_SERVED: String(isServed), "import.meta.url": "document.baseURI" },
    minify: !isServed,
    outdir: folder,
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  for (const codec of ["draco/gltf/", "basis/"]) {
    const from = new URL(import.meta.resolve(`three/examples/jsm/libs/${codec}README.md`));
    for (const name of await readdir(new URL(".", from))) {
      if (!/README|encoder/.test(name)) files.set(name, await readFile(new URL(name, from)));
    }
  }
  return files;
}
