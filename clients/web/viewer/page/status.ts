// The figures over the picture.
import type { SinewClient } from "../../src/index.js";
import { notifyOnce } from "./notices.js";
import { byId } from "./shared.js";
import type { Watcher } from "./watcher.js";
import type { Workpiece } from "./workpiece.js";

interface State {
  word: string;
  isGood: boolean;
  reason?: string;
}

function stateOfWatcher({ follower, rig }: Watcher, withOverlay: boolean): State {
  const waiting = `“${rig.name}” is gone, or has sent no frame yet. It is picked up when it does.`;
  const stalled = `“${rig.name}” is not being simulated now. It is picked up when it is.`;
  const overlay = "Only its owner can see a rig's volumes and colliders. These are its bones.";
  if (!follower.live) return { word: "waiting", isGood: false, reason: waiting };
  if (follower.stalled) return { word: "stopped", isGood: false, reason: stalled };
  return { word: "watching", isGood: true, reason: withOverlay ? overlay : undefined };
}

function stateOfPiece(piece?: Workpiece): State {
  if (!piece) return { word: "no character", isGood: true };
  if (!piece.rig.visible) return { word: "idle", isGood: true };
  return piece.rig.latency
    ? { word: "simulating", isGood: true }
    : { word: "waiting", isGood: false };
}

export function showStatus(
  withOverlay: boolean,
  daemon?: SinewClient,
  piece?: Workpiece,
  watcher?: Watcher,
): void {
  const { word, isGood, reason } = watcher
    ? stateOfWatcher(watcher, withOverlay)
    : stateOfPiece(piece);
  const links = { open: "connected", connecting: "away", closed: "refused" };
  const figures = {
    status: word,
    solve: word === "simulating" ? `${piece?.solveMs.toFixed(2)} ms` : "–",
    daemon: daemon ? links[daemon.state] : "",
  };
  for (const [id, text] of Object.entries(figures)) byId(id, HTMLElement).textContent = text;
  byId("status", HTMLElement).classList.toggle("good", isGood);
  notifyOnce("daemon", daemon?.error);
  notifyOnce("watching", reason);
  notifyOnce("warnings", piece?.rig.info?.warnings.join("\n"));
}
