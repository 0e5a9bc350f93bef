// What serve.js offers the page.
import type { PhysicsDocument } from "../../src/index.js";
import { parseDocument } from "./document.js";

export interface Session {
  daemon: string;
  /** The URL that `name` and `physics` are under. */
  folder: string;
  name: string;
  physics?: string;
  note?: string;
}

async function fetchOk(url: string, request?: RequestInit): Promise<Response> {
  const response = await fetch(url, request);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Makes its character the one that later pages open with. */
export async function keepSession({ folder }: Session): Promise<void> {
  await fetchOk(folder, { method: "PUT" });
}

/** For these files, or without any for the character that was kept last. */
export async function fetchSession(files: File[] = []): Promise<Session> {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  const response = await fetchOk("session", files.length > 0 ? { method: "POST", body } : {});
  return (await response.json()) as Session;
}

export async function fetchPhysics({ folder, physics }: Session): Promise<PhysicsDocument> {
  if (physics === undefined) return { version: 1, chains: [] };
  const response = await fetchOk(folder + encodeURIComponent(physics));
  return parseDocument(physics, await response.arrayBuffer());
}
