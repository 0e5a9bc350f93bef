// Keeps what a document names in step with what it has.
import type { ChainSettings, PhysicsDocument, Settings } from "../../src/index.js";

/** Each bone's parent, by name. */
export type Parents = Map<string, string | undefined>;

const chainName = ({ name, start }: ChainSettings): string => name ?? start;
const namesIn = (list: unknown): string[] => (Array.isArray(list) ? (list as string[]) : []);

export function colliderLists({ groups = {}, chains = [] }: PhysicsDocument): Settings[] {
  return [...Object.values(groups), ...chains].filter((one) => Array.isArray(one.colliders));
}

/** What a name has become: itself, another, or with none, nothing. */
function successors(
  before: string[],
  after: string[],
  isRenaming: boolean,
): (name: string) => string[] {
  const [old, now] = [new Set(before), new Set(after)];
  const fresh = isRenaming ? after.filter((name) => !old.has(name)) : [];
  return (name) => (now.has(name) || !old.has(name) ? [name] : fresh);
}

function simulatedBones({ chains = [] }: PhysicsDocument, parents: Parents): Set<string> {
  const lineOf = (bone?: string): string[] => {
    const line = [];
    for (let at = bone; at !== undefined; at = parents.get(at)) line.push(at);
    return line;
  };
  const wholeTrees = new Set(chains.flatMap(({ start, end }) => (end ? [] : [start])));
  const runs = chains.flatMap(({ start, end }) =>
    lineOf(end).slice(0, lineOf(end).indexOf(start) + 1),
  );
  const below = [...parents.keys()].filter((bone) => lineOf(bone).some((at) => wholeTrees.has(at)));
  return new Set([...runs, ...below]);
}

function followChains(before: PhysicsDocument, after: PhysicsDocument, parents: Parents): void {
  const [old, now] = [before, after].map(({ chains = [] }) => chains.map(chainName));
  const become = successors(old, now, old.length === now.length);
  const [were, are] = [before, after].map((physics) => simulatedBones(physics, parents));
  const stays = (pair: unknown): boolean =>
    namesIn(pair).every((bone) => are.has(bone) || !were.has(bone));
  after.links &&= after.links.filter((link) => {
    if (Array.isArray(link.exclude)) link.exclude = link.exclude.filter(stays);
    if (!Array.isArray(link.chains)) return stays(link.bones);
    const [count, chains] = [link.chains.length, namesIn(link.chains).flatMap(become)];
    link.chains = chains;
    if (chains.length < Math.min(count, 3)) delete link.closed;
    return chains.length >= Math.min(count, 2);
  });
}

function followColliders(before: PhysicsDocument, after: PhysicsDocument): void {
  const [old, now] = [before, after].map(({ colliders = [] }) =>
    colliders.flatMap(({ name, node, groups }) => [
      ...namesIn(groups),
      ...namesIn([name ?? node].filter(Boolean)),
    ]),
  );
  const become = successors(old, now, before.colliders?.length === after.colliders?.length);
  for (const one of colliderLists(after)) one.colliders = namesIn(one.colliders).flatMap(become);
}

/** After one item has been renamed, or some removed, mends the lists that named them. */
export function followNames(
  before: PhysicsDocument,
  after: PhysicsDocument,
  parents: Parents,
): void {
  followChains(before, after, parents);
  followColliders(before, after);
  if (after.links === undefined) delete after.links;
}
