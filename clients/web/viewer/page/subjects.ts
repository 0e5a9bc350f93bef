// The parts of a document that the panel can show.
import type { PhysicsDocument, Settings } from "../../src/index.js";

export const LISTS = {
  chain: "chains",
  link: "links",
  collider: "colliders",
  force: "forces",
} as const;
export type List = (typeof LISTS)[keyof typeof LISTS];

/** The rig, all chains, a group of chains, or one item of a list. */
export interface Subject {
  /** `chains[3]`, as the solver's messages name it. */
  path: string;
  label: string;
  section: string;
  group?: string;
  item?: { list: List; index: number };
}

export const groupPath = (name: string): string => `groups.${name}`;

export function nameOf(item: Settings): string | undefined {
  return [item.name, item.start, item.bone].find((word) => typeof word === "string");
}

function labelOf(section: string, item: Settings, index: number): string {
  const tied: unknown = item.chains ?? item.bones;
  const ends = Array.isArray(tied) ? `${tied[0]} to ${tied.at(-1)}` : undefined;
  return `${section[0].toUpperCase()}${section.slice(1)} ${nameOf(item) ?? ends ?? index + 1}`;
}

export function subjectsOf(physics: PhysicsDocument): Subject[] {
  const items = Object.entries(LISTS).flatMap(([section, list]) =>
    (physics[list] ?? []).map((item: Settings, index) => ({
      path: `${list}[${index}]`,
      label: labelOf(section, item, index),
      section,
      item: { list, index },
    })),
  );
  const groups = Object.keys(physics.groups ?? {}).map((group) => ({
    path: groupPath(group),
    label: `Group ${group}`,
    section: "chain",
    group,
  }));
  const all = physics.chains?.length
    ? [{ path: "chains", label: "All chains", section: "chain" }]
    : [];
  const rig = { path: "rig", label: "Rig: solver, gravity, wind", section: "rig" };
  return [...all, ...groups, rig, ...items];
}

export function groupOf(
  { groups = {} }: PhysicsDocument,
  { group }: Settings,
): Settings | undefined {
  return typeof group === "string" && Object.hasOwn(groups, group) ? groups[group] : undefined;
}

/** `holders` take a subject's settings, and `heirs` get them from a group among the holders. */
export function partsOf(
  physics: PhysicsDocument,
  { section, group, item }: Subject,
): { holders: Settings[]; heirs: Settings[] } {
  const { chains = [], groups = {} } = physics;
  if (item)
    return { holders: (physics[item.list] ?? []).slice(item.index, item.index + 1), heirs: [] };
  if (section === "rig") return { holders: [physics], heirs: [] };
  if (group !== undefined) {
    return { holders: [groups[group]], heirs: chains.filter((chain) => chain.group === group) };
  }
  const heirs = chains.filter((chain) => groupOf(physics, chain));
  const loose = chains.filter((chain) => !groupOf(physics, chain));
  return { holders: [...Object.values(groups), ...loose], heirs };
}

/** A message of the solver's, with labels for its paths, and the subject that it names first. */
export function explain(
  message: string,
  physics: PhysicsDocument,
): { text: string; culprit?: Subject } {
  const subjects = subjectsOf(physics);
  const plain = message.replace(/^physics\./, "");
  const culprit = subjects.findLast(
    ({ path, item, group }) =>
      (item ?? group) !== undefined && [".", ":"].some((end) => plain.startsWith(path + end)),
  );
  const text = plain.replace(
    /\b((?:chains|links|colliders|forces)\[\d+\])(\.)?/g,
    (whole, path, dot, at: number) => {
      const label =
        plain[at - 1] === "." ? undefined : subjects.find((one) => one.path === path)?.label;
      return label ? label + (dot ? ", " : "") : whole;
    },
  );
  return { text, culprit };
}
