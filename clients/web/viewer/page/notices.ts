import { byId, element } from "./shared.js";

type Topic = "file" | "settings" | "solver" | "storage" | "warnings" | "daemon" | "watching";

const said = new Map<Topic, { text: string; line: HTMLElement }>();

const textOf = (message: unknown): string =>
  message instanceof Error ? message.message : String(message);

/** Shows one message for each topic, until it is clicked away. Anything but text is an error. */
export function notify(topic: Topic, message: unknown = ""): void {
  const text = textOf(message);
  said.get(topic)?.line.remove();
  const line = element("p", { className: typeof message === "string" ? "" : "error" }, text);
  line.addEventListener("click", () => line.remove());
  if (text) byId("notices", HTMLElement).prepend(line);
  said.set(topic, { text, line });
}

/** For a state that lasts: once clicked away, it stays away until it changes. */
export function notifyOnce(topic: Topic, message: unknown = ""): void {
  if (said.get(topic)?.text !== textOf(message)) notify(topic, message);
}

/** What set-up says of its choices. */
export function showNotes(notes: string[]): void {
  byId("account", HTMLElement).hidden = notes.length === 0;
  byId("notes", HTMLElement).replaceChildren(...notes.map((note) => element("li", {}, note)));
}
