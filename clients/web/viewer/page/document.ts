// Physics documents as files, and their settings by dotted key.
import type { PhysicsDocument, Settings } from "../../src/index.js";
import { element } from "./shared.js";

const TEXT = String.raw`"(?:[^"\\]|\\.)*"`;
const COMMENT = new RegExp(String.raw`(${TEXT})|//[^\r\n]*|/\*[^]*?\*/`, "g");
const TRAILING_COMMA = new RegExp(String.raw`(${TEXT})|,(?=\s*[\]}])`, "g");

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff || second === 0) return "utf-16le";
  return first === 0xfe || first === 0 ? "utf-16be" : "utf-8";
}

/** It takes what the `sinew` command takes: a BOM, UTF-16, comments and trailing commas. */
export function parseDocument(name: string, content: ArrayBuffer): PhysicsDocument {
  // Blanks keep the places in a syntax error true.
  const blank = (match: string, text?: string): string => text ?? match.replace(/\S/g, " ");
  try {
    const text = new TextDecoder(encodingOf(new Uint8Array(content)), { fatal: true }).decode(
      content,
    );
    const parsed: unknown = JSON.parse(text.replace(COMMENT, blank).replace(TRAILING_COMMA, blank));
    if (!isSettings(parsed)) throw new Error("a physics document is a JSON object");
    for (const key of ["chains", "colliders", "links", "forces"]) {
      const items = parsed[key] ?? [];
      if (Array.isArray(items) && items.every(isSettings)) continue;
      throw new Error(`${key} must be a list of objects`);
    }
    const groups = parsed.groups ?? {};
    if (!isSettings(groups) || !Object.values(groups).every(isSettings)) {
      throw new Error("groups must be an object of objects");
    }
    return parsed;
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`, { cause: error });
  }
}

export function saveDocument(name: string, physics: PhysicsDocument): void {
  const text = JSON.stringify(physics, null, 2).replace(
    /\[\n[-+\d.e,\s]+\]/g,
    (numbers) => `[${numbers.slice(1, -1).trim().replace(/\s+/g, " ")}]`,
  );
  const href = URL.createObjectURL(new Blob([`${text}\n`], { type: "application/json" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The key under which an item keeps the settings of its other motions or shapes, in the viewer. */
export const SHELF = " shelf";

export function withoutShelves(physics: PhysicsDocument): PhysicsDocument {
  const text = JSON.stringify(physics, (key, value: unknown) =>
    key === SHELF ? undefined : value,
  );
  return JSON.parse(text) as PhysicsDocument;
}

function isSettings(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function readKey(settings: Settings, key: string): unknown {
  return key
    .split(".")
    .reduce<unknown>((at, part) => (isSettings(at) ? at[part] : undefined), settings);
}

/** `undefined` removes the key, and a group that this empties. */
export function writeKey(settings: Settings, key: string, value: unknown): void {
  const [first, ...rest] = key.split(".");
  if (rest.length > 0) {
    const group = isSettings(settings[first]) ? settings[first] : {};
    writeKey(group, rest.join("."), value);
    value = Object.keys(group).length > 0 ? group : undefined;
  }
  if (value === undefined) delete settings[first];
  else settings[first] = value;
}
