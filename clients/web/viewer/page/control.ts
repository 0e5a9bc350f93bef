// One row of the settings panel, made from the solver's description of the setting.
import { element } from "./shared.js";

export interface Setting {
  section: string;
  key: string;
  type: string;
  help: string;
  default?: unknown;
  required?: boolean;
  slider?: [number, number];
  choices?: string[];
  curve?: boolean;
  /** A group cannot have it. */
  own?: boolean;
  applies?: string[];
}

export interface Control {
  row: HTMLElement;
  /** A value for each item. `own`: the document gives one, not a preset or the default. */
  show(values: unknown[], own: boolean): void;
}

interface Field {
  input: HTMLInputElement | HTMLSelectElement;
  /** `mixed`: other items have other values. */
  show(value: unknown, mixed: boolean): void;
}

/** `undefined` goes back to the default. */
type Change = (value: unknown, isDragged?: boolean) => void;

const SLIDER_STEPS = 200;

function spell(value: unknown): string {
  if (value === undefined || typeof value === "string") return value ?? "";
  if (typeof value === "number") return String(Number(value.toPrecision(4)));
  const isNumbers = Array.isArray(value) && value.every((item) => typeof item === "number");
  return isNumbers && value.length > 0 ? value.map(spell).join(", ") : JSON.stringify(value);
}

/** What makes no sense here goes to the solver as text, for it to say what is allowed. */
function understand(text: string, { type }: Setting): unknown {
  if (text.trim() === "") return undefined;
  if (type === "name") return text;
  // In "0,5" the comma is a decimal mark or a separator, and a guess would go unnoticed.
  if (type === "number" && /^\s*-?\d+,\d+\s*$/.test(text)) return text;
  if (type === "names" && !text.trim().startsWith("[")) {
    return text.split(",").map((name) => name.trim());
  }
  const words = text.trim().split(/\s*,\s*|\s+/);
  const numbers = words.map(Number);
  if (words.every(Boolean) && numbers.every(Number.isFinite)) {
    return numbers.length === 1 ? numbers[0] : numbers;
  }
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function textField(setting: Setting, change: Change): Field {
  const input = element("input", { type: "text", spellcheck: false });
  input.addEventListener("input", () => (input.dataset.typing = ""));
  input.addEventListener("blur", () => delete input.dataset.typing);
  input.addEventListener("change", () => {
    delete input.dataset.typing;
    change(understand(input.value, setting));
  });
  return {
    input,
    show(value, mixed) {
      if (input.dataset.typing !== undefined) return;
      Object.assign(input, { value: mixed ? "" : spell(value), placeholder: mixed ? "mixed" : "" });
    },
  };
}

function sliderField({ type }: Setting, [low, high]: [number, number], change: Change): Field {
  const step = type === "integer" ? 1 : 10 ** Math.floor(Math.log10((high - low) / SLIDER_STEPS));
  const input = element("input", { type: "range", min: `${low}`, max: `${high}`, step: `${step}` });
  input.addEventListener("input", () => change(input.valueAsNumber, true));
  return { input, show: (value) => (input.valueAsNumber = Number([value].flat()[0]) || 0) };
}

function switchField(change: Change): Field {
  const input = element("input", { type: "checkbox" });
  input.addEventListener("change", () => change(input.checked));
  return {
    input,
    show: (value, mixed) => Object.assign(input, { checked: value === true, indeterminate: mixed }),
  };
}

function choiceField({ choices = [], ...setting }: Setting, change: Change): Field {
  const input = element("select", {}, ...choices.map((choice) => new Option(choice)));
  if (setting.default === undefined && !setting.required) input.prepend(new Option("none", ""));
  input.append(element("option", { hidden: true }, "mixed"));
  input.addEventListener("change", () => change(input.value || undefined));
  return { input, show: (value, mixed) => (input.value = mixed ? "mixed" : spell(value)) };
}

function fieldsFor(setting: Setting, change: Change): Field[] {
  if (setting.type === "bool") return [switchField(change)];
  if (setting.type === "choice") return [choiceField(setting, change)];
  const text = textField(setting, change);
  const slider =
    setting.type === "number" || setting.type === "integer" ? setting.slider : undefined;
  return slider ? [sliderField(setting, slider, change), text] : [text];
}

export function makeControl(setting: Setting, change: Change): Control {
  const fields = fieldsFor(setting, change);
  for (const { input } of fields) {
    input.ariaLabel = setting.key;
    input.classList.toggle("wide", fields.length === 1);
  }
  const label = element("span", {}, setting.key.replace(/^.*\./, ""));
  const title = `${setting.key}: ${setting.help}`;
  const row = element(
    "div",
    { className: "setting", title },
    label,
    ...fields.map(({ input }) => input),
  );
  if (!setting.required) {
    const clear = element("button", { title: "Back to the default" }, "×");
    clear.ariaLabel = `Clear ${setting.key}`;
    clear.addEventListener("click", () => change(undefined));
    row.append(clear);
  }
  return {
    row,
    show(values, own) {
      const mixed = new Set(values.map((value) => JSON.stringify(value))).size > 1;
      row.classList.toggle("own", own);
      for (const field of fields) field.show(values[0], mixed);
    },
  };
}
