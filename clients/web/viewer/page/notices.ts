import { byId, element } from "./shared.js";

type Topic = "file" | "settings" | "warnings" | "daemon";

const said = new Map<Topic, { text: string; line: HTMLElement }>();

/** Shows one message for each topic, until it is clicked away. Anything but text is an error. */
export function notify(topic: Topic, message: unknown = ""): void {
  const text = message instanceof Error ? message.message : String(message);
  if (said.get(topic)?.text === text) return;
  said.get(topic)?.line.remove();
  const line = element("p", { className: typeof message === "string" ? "" : "error" }, text);
  line.addEventListener("click", () => line.remove());
  if (text) byId("notices", HTMLElement).append(line);
  said.set(topic, { text, line });
}
