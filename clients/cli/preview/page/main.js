// The page's controls: the list of clips, playback and the timeline.
import { Clip, LEAST_CUT, Skeleton } from "./bake.js";
import { Comparison, LEAST_PENETRATION } from "./comparison.js";
import { byId, element } from "../../../web/overlay/elements.js";
import { drawPlot } from "./plot.js";
import { clamp } from "../../../web/overlay/space.js";

/** @import { Bake } from "./bake.js" */

class Player {
  clipIndex = 0;
  frame = 0;
  playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  /** @type {number | undefined} */
  lastTime;
  drawRequested = false;
  scrubber = byId("scrubber", HTMLInputElement);
  speed = byId("speed", HTMLSelectElement);

  /** @param {Bake} bake with at least one clip */
  constructor(bake) {
    this.bake = bake;
    this.skeleton = new Skeleton(bake);
    this.clip = new Clip(bake.clips[0], this.skeleton);
    this.comparison = new Comparison(bake, this.skeleton, () => this.requestDraw());
    this.buttons = bake.clips.map((_, index) => this.#clipButton(index));
    byId("clips", HTMLElement).append(...this.buttons);
    byId("play", HTMLElement).addEventListener("click", () => this.play(!this.playing));
    const worst = bake.clips.reduce((a, b) => (b.deepest > a.deepest ? b : a));
    const deepest = byId("deepest", HTMLButtonElement);
    deepest.disabled = worst.deepest < LEAST_PENETRATION;
    deepest.title = deepest.disabled ? "Nothing penetrates in any clip" : "";
    deepest.addEventListener("click", () => {
      const isClean = bake.clips[this.clipIndex].deepest < LEAST_PENETRATION;
      if (isClean) this.choose(bake.clips.indexOf(worst));
      this.seek(bake.clips[this.clipIndex].deepest_frame);
    });
    byId("cuts", HTMLElement).hidden = !bake.garments;
    byId("longest", HTMLElement).addEventListener("click", () => {
      this.seek(bake.clips[this.clipIndex].longest_cut_frame ?? 0);
    });
    this.scrubber.addEventListener("input", () => this.seek(this.scrubber.valueAsNumber));
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("resize", () => this.requestDraw());
    this.choose(0);
  }

  /** @param {number} index */
  #clipButton(index) {
    const { name, deepest, longest_cut: longest = 0 } = this.bake.clips[index];
    const depth = element("small", { title: "Deepest penetration" }, `${deepest.toFixed(3)} U`);
    depth.classList.toggle("deep", deepest >= LEAST_PENETRATION);
    const button = element("button", { title: name }, element("span", {}, name), depth);
    if (longest >= LEAST_CUT) {
      const cut = element("small", { title: "Longest cut" }, `${longest.toFixed(2)} m`);
      cut.classList.add("deep");
      depth.before(cut);
    }
    button.addEventListener("click", () => this.choose(index));
    return button;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      " ": () => this.play(!this.playing),
      ArrowLeft: () => this.seek(Math.round(this.frame) - 1),
      ArrowRight: () => this.seek(Math.round(this.frame) + 1),
      ArrowUp: () => this.choose(this.clipIndex - 1),
      ArrowDown: () => this.choose(this.clipIndex + 1),
    };
    const action = actions[event.key];
    const hasOwnKeys = event.target === this.speed || (event.key === " " && isSwitch(event.target));
    if (!action || hasOwnKeys || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** @param {number} index */
  choose(index) {
    this.buttons[this.clipIndex].ariaCurrent = null;
    this.clipIndex = clamp(index, 0, this.buttons.length - 1);
    this.buttons[this.clipIndex].ariaCurrent = "true";
    this.buttons[this.clipIndex].scrollIntoView({ block: "nearest" });
    this.clip = new Clip(this.bake.clips[this.clipIndex], this.skeleton);
    this.scrubber.max = String(this.clip.lastFrame);
    this.frame = 0;
    this.play(this.playing);
  }

  /** @param {number} frame */
  seek(frame) {
    this.frame = clamp(frame, 0, this.clip.lastFrame);
    this.play(false);
  }

  /** @param {boolean} playing */
  play(playing) {
    this.playing = playing;
    this.frame = Math.round(this.frame);
    this.lastTime = undefined;
    byId("play", HTMLElement).textContent = playing ? "Pause" : "Play";
    this.requestDraw();
  }

  requestDraw() {
    if (this.drawRequested) return;
    this.drawRequested = true;
    requestAnimationFrame((time) => {
      this.drawRequested = false;
      if (this.playing) this.#advance(time / 1000);
      this.#draw();
    });
  }

  /** @param {number} time */
  #advance(time) {
    const { fps, lastFrame } = this.clip;
    const frames = (time - (this.lastTime ?? time)) * fps * Number(this.speed.value);
    this.frame = lastFrame > 0 ? (this.frame + frames) % lastFrame : 0;
    this.lastTime = time;
    this.requestDraw();
  }

  #draw() {
    const { clip, frame } = this;
    const whole = Math.round(frame);
    const depth = clip.depths[whole];
    const culprit = this.skeleton.names[clip.deepestBones[whole]];
    this.comparison.draw(clip, frame);
    drawPlot(byId("plot", HTMLCanvasElement), clip, frame);
    this.scrubber.valueAsNumber = whole;
    byId("frame", HTMLElement).textContent = `${whole} / ${clip.lastFrame}`;
    byId("depth", HTMLElement).textContent =
      depth < LEAST_PENETRATION ? "none" : `${depth.toFixed(3)} U, ${culprit}`;
    const cut = clip.cut(whole);
    byId("cut", HTMLElement).textContent = cut
      ? `${cut.length.toFixed(3)} m, ${this.skeleton.names[cut.bone]} through ${this.bake.garments?.[cut.garment] ?? ""}`
      : "none";
  }
}

/** @param {EventTarget | null} target */
function isSwitch(target) {
  return target instanceof HTMLInputElement && target.type === "checkbox";
}

/** @type {(text: string) => Bake} */
const parseBake = JSON.parse;
const embedded = parseBake(byId("bake", HTMLScriptElement).text);
document.title = `${embedded.title} · Sinew preview`;
byId("title", HTMLElement).textContent = embedded.title;
if (embedded.clips.length > 0) new Player(embedded);
else byId("clips", HTMLElement).append("No clip was baked.");
