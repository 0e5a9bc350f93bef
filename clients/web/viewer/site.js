// What the viewer serves over HTTP.
import { readdir, readFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Model, Models } from "./models.js" */

const MOST_UPLOAD_BYTES = 1 << 30;

/** @type {Record<string, string | undefined>} */
const MEDIA_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
};

class HttpError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The page with all that it needs, by file name. */
export async function buildPage() {
  const folder = fileURLToPath(new URL("page", import.meta.url));
  const { outputFiles } = await build({
    entryPoints: ["main.ts", "layout.css", "index.html"].map((name) => join(folder, name)),
    loader: { ".html": "copy" },
    bundle: true,
    format: "esm",
    outdir: folder,
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  for (const codec of ["draco/gltf/", "basis/"]) {
    const from = new URL(import.meta.resolve(`three/examples/jsm/libs/${codec}README.md`));
    for (const name of await readdir(new URL(".", from))) {
      files.set(name, await readFile(new URL(name, from)));
    }
  }
  return files;
}

/** @param {IncomingMessage} request */
async function uploadedFiles(request) {
  if (!(Number(request.headers["content-length"]) <= MOST_UPLOAD_BYTES)) {
    throw new HttpError(413, "At most 1 GiB can be dropped. Name the file to ./dev view instead.");
  }
  /** @type {Buffer[]} */
  const chunks = await request.toArray();
  const headers = { "content-type": request.headers["content-type"] ?? "" };
  const form = await new Response(Buffer.concat(chunks), { headers }).formData();
  return form.getAll("files").filter((entry) => typeof entry !== "string");
}

export class Site {
  /** The addresses of the page itself. */
  origins = /** @type {string[]} */ ([]);
  daemonAddress = "";

  /**
   * @param {Map<string, Uint8Array>} page
   * @param {Models} models
   * @param {Model} model
   */
  constructor(page, models, model) {
    this.page = page;
    this.models = models;
    this.model = model;
    this.known = new Map([[model.id, model]]);
  }

  /**
   * @param {IncomingMessage} request
   * @param {ServerResponse} response
   */
  async answer(request, response) {
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("cache-control", "no-store");
    try {
      const { type, body } = await this.#route(request);
      response.writeHead(200, { "content-type": type ?? "application/octet-stream" }).end(body);
    } catch (error) {
      const status = error instanceof HttpError ? error.status : 400;
      response.writeHead(status, { "content-type": "text/plain; charset=utf-8" });
      response.end(/** @type {Error} */ (error).message);
    }
  }

  /** @param {Model} model */
  #offer(model) {
    const { id, name, physics, note } = model;
    const session = { daemon: this.daemonAddress, folder: `${id}/`, name, physics, note };
    this.known.set(id, model);
    return { type: "application/json", body: JSON.stringify(session) };
  }

  /**
   * @param {IncomingMessage} request
   * @returns {Promise<{type?: string, body: Uint8Array | string}>}
   */
  async #route(request) {
    const { host, origin = `http://${host}` } = request.headers;
    if (!this.origins.includes(`http://${host}`) || !this.origins.includes(origin)) {
      throw new HttpError(403, `The viewer answers only its own page, ${this.origins[0]}`);
    }
    const path = decodeURIComponent(new URL(request.url ?? "", origin).pathname).slice(1);
    const [id, ...rest] = path.split("/");
    const model = this.known.get(id);
    if (path === "session") {
      return this.#offer(
        request.method === "POST"
          ? await this.models.receive(await uploadedFiles(request))
          : this.model,
      );
    }
    // Only a character that a page could load is offered to later pages.
    if (model && request.method === "PUT") return this.#offer((this.model = model));
    const file = model?.files.get(rest.join("/"));
    if (file) return { body: await readFile(file) };
    const name = path || "index.html";
    const body = this.page.get(name);
    if (!body) throw new HttpError(404, `${name} was not found`);
    return { type: MEDIA_TYPES[extname(name)], body };
  }
}
