import { SinewClient } from "../../src/index.js";
import { Catalogue, type Description } from "./catalogue.js";
import { fetchFiles, fetchSession } from "./files.js";
import { notify } from "./notices.js";
import { Opener } from "./opener.js";
import { byId } from "./shared.js";
import { claimTabId, keptFiles } from "./storage.js";
import { Viewer } from "./viewer.js";

/** Set by the build: `./dev view` serves it, with a character and a daemon. */
declare const IS_SERVED: boolean;

/** It listens from the start, since a browser would leave the page for a file that is dropped. */
function acceptFiles(opener: Promise<Opener>): void {
  const picker = byId("files", HTMLInputElement);
  const take = (list?: FileList | null): void => {
    const files = Array.from(list ?? []);
    picker.value = "";
    if (files.length > 0) void opener.then((ready) => ready.receive(files));
  };
  byId("open", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => take(picker.files));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  });
}

async function start(): Promise<Opener> {
  const page = new SinewClient();
  const [session, tabId, description, kept] = await Promise.all([
    IS_SERVED ? fetchSession() : undefined,
    claimTabId(),
    page.call<Description>("describe"),
    keptFiles().catch(() => []),
  ]);
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;
  const daemon = session && new SinewClient(session.daemon, { token });
  const opener = new Opener(new Viewer({ page, daemon, tabId }, new Catalogue(description)));
  await opener.resume(kept, async () => (session ? fetchFiles(session) : []));
  return opener;
}

const started = start();
acceptFiles(started);
started.catch((error) => notify("file", error));
