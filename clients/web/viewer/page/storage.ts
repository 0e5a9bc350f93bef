// What the browser keeps for the page: each tab's files, and each character's tuning.
const MOST_TABS_KEPT = 8;
// A page that is reloaded may hold its lock a moment longer.
const LOCK_WAIT_MS = 500;

/** Storage that is full, or switched off, throws. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** This tab's own, or else what any tab stored last. */
export function recall<Value>(key: string, inTabOnly = false): Value | undefined {
  return attempt(() => {
    const text = sessionStorage.getItem(key) ?? (inTabOnly ? null : localStorage.getItem(key));
    return text === null ? undefined : (JSON.parse(text) as Value);
  });
}

/** False if the browser has no room. */
export function remember(key: string, value: unknown, inTabOnly = false): boolean {
  const text = JSON.stringify(value);
  if (!inTabOnly) attempt(() => localStorage.setItem(key, text));
  attempt(() => sessionStorage.setItem(key, text));
  return attempt(() => sessionStorage.getItem(key)) === text;
}

const newId = (): string => crypto.getRandomValues(new Uint32Array(1))[0].toString(36).slice(-4);

function hold(id: string): Promise<boolean> {
  // Pages that are served without TLS have no locks, and no daemon to share a name in.
  if (!isSecureContext) return Promise.resolve(true);
  return new Promise((done) => {
    const forever = (): Promise<never> => new Promise(() => done(true));
    navigator.locks
      .request(`sinew tab ${id}`, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, forever)
      .catch(() => done(false));
  });
}

/** It outlasts a reload. A duplicated tab, which inherits one, gets its own. */
export async function claimTabId(): Promise<string> {
  let id = recall<string>("sinew tab", true);
  if (id === undefined || !(await hold(id))) await hold((id = newId()));
  remember("sinew tab", id, true);
  return id;
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("storage failed"));
  });
}

async function openFiles(): Promise<IDBObjectStore> {
  const opening = indexedDB.open("sinew", 1);
  opening.onupgradeneeded = () =>
    opening.result.createObjectStore("files", { autoIncrement: true });
  return (await resultOf(opening)).transaction("files", "readwrite").objectStore("files");
}

/** For this tab's next load. */
export async function keepFiles(files: File[]): Promise<void> {
  // Copies, since a file on disk may change or go.
  const copies = await Promise.all(
    files.map(async (file) => new File([await file.arrayBuffer()], file.name)),
  );
  const store = await openFiles();
  const [old, keys] = [recall<number>("sinew files", true), await resultOf(store.getAllKeys())];
  // This tab's last files go first, though not at once: a duplicate of the tab may need them.
  const byAge = [...keys.filter((key) => key === old), ...keys.filter((key) => key !== old)];
  for (const key of byAge.slice(0, 1 - MOST_TABS_KEPT)) store.delete(key);
  const key = await resultOf(store.add(copies));
  await new Promise((resolve, reject) =>
    Object.assign(store.transaction, { oncomplete: resolve, onabort: reject }),
  );
  remember("sinew files", key, true);
}

export async function keptFiles(): Promise<File[]> {
  const key = recall<number>("sinew files", true);
  if (key === undefined) return [];
  return ((await resultOf<unknown>((await openFiles()).get(key))) ?? []) as File[];
}
