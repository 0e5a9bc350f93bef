// What the viewer serves over HTTP.
import { readFile } from "node:fs/promises";
import { extname } from "node:path";

/** @import { IncomingMessage, ServerResponse } from "node:http" */

const FOLDER = "files/";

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

export class Site {
  /** The addresses of the page itself. */
  origins = /** @type {string[]} */ ([]);
  daemonAddress = "";

  /**
   * @param {Map<string, Uint8Array>} page
   * @param {Map<string, string>} files the character's, by the names that the page asks for
   */
  constructor(page, files) {
    this.page = page;
    this.files = files;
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
    if (path === "session") {
      const session = { daemon: this.daemonAddress, folder: FOLDER, files: [...this.files.keys()] };
      return { type: "application/json", body: JSON.stringify(session) };
    }
    const file = path.startsWith(FOLDER) && this.files.get(path.slice(FOLDER.length));
    if (file) return { body: await readFile(file) };
    const name = path || "index.html";
    const body = this.page.get(name);
    if (!body) throw new HttpError(404, `${name} was not found`);
    return { type: MEDIA_TYPES[extname(name)], body };
  }
}
