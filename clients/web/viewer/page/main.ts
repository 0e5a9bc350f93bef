import { SinewClient } from "../../src/index.js";
import { parseDocument } from "./document.js";
import { notify } from "./notices.js";
import { fetchSession, keepSession } from "./session.js";
import { byId } from "./shared.js";
import { Viewer } from "./viewer.js";

/** A document alone tunes the character on show. */
async function receive(viewer: Viewer, files: File[]): Promise<void> {
  if (files.length === 0) return;
  const [first] = files;
  notify("file");
  if (files.length === 1 && /\.json$/i.test(first.name)) {
    viewer.settings.propose(parseDocument(first.name, await first.arrayBuffer()));
  } else {
    const session = await fetchSession(files);
    await viewer.open(session);
    await keepSession(session);
  }
}

function acceptFiles(viewer: Viewer): void {
  const picker = byId("files", HTMLInputElement);
  const take = (files?: FileList | null): void => {
    receive(viewer, Array.from(files ?? [])).catch((error) => notify("file", error));
    picker.value = "";
  };
  byId("open", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => take(picker.files));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  });
}

async function start(): Promise<void> {
  const session = await fetchSession();
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;
  const viewer = new Viewer(new SinewClient(session.daemon, { token }));
  acceptFiles(viewer);
  await viewer.open(session);
}

start().catch((error) => notify("file", error));
