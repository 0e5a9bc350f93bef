// The figures over the picture.
import type { SinewClient } from "../../src/index.js";
import type { Driver } from "./driver.js";
import { notify } from "./notices.js";
import { byId } from "./shared.js";
import type { Watcher } from "./watcher.js";

function stateOf(client: SinewClient, driver?: Driver, watcher?: Watcher): [string, boolean] {
  if (client.state !== "open") return [client.state === "closed" ? "refused" : "away", false];
  if (watcher) return watcher.follower.live ? ["watching", true] : ["waiting", false];
  if (!driver?.rig.info) return ["no rig", false];
  if (!driver.rig.enabled) return ["idle", true];
  return driver.rig.latency ? ["simulating", true] : ["waiting", false];
}

export function showStatus(client: SinewClient, driver?: Driver, watcher?: Watcher): void {
  const [state, good] = stateOf(client, driver, watcher);
  const [latency, report] = [driver?.rig.latency, driver?.report];
  const figures = {
    status: state,
    solve: report && `${report.solveMs.toFixed(3)} ms`,
    "round-trip": latency && `${latency.roundTripMs.toFixed(1)} ms`,
    behind: latency && `${latency.frames} frame${latency.frames === 1 ? "" : "s"}`,
  };
  for (const [id, text] of Object.entries(figures)) byId(id, HTMLElement).textContent = text ?? "–";
  byId("status", HTMLElement).classList.toggle("good", good);
  notify("daemon", client.error);
  notify("warnings", driver?.rig.info?.warnings.join("\n"));
}
