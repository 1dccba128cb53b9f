// Sound on disk, so that memory does not grow with a recording.
//
// Each visit has a database of its own. It is deleted when the page closes, or else at the next visit.

import { type IDBPDatabase, openDB } from "idb";

const PREFIX = "declack-scratch-";
const STORE = "blobs";

/** A place on disk that any worker can write to. */
export interface Shelf {
  database: string;
  owner: number;
}

let opened: Promise<IDBPDatabase> | undefined;

function open(name: string): Promise<IDBPDatabase> {
  opened ??= openDB(name, 1, {
    upgrade: (database) => database.createObjectStore(STORE),
    blocking: () => void opened?.then((database) => database.close()),
  });
  return opened;
}

/** Stores the data, replacing any under that name, and returns a blob that reads it from disk. */
export async function keep(shelf: Shelf, name: string, data: BlobPart): Promise<Blob> {
  const database = await open(shelf.database);
  const key = [shelf.owner, name];
  const writing = database.transaction(STORE, "readwrite", { durability: "relaxed" });
  await Promise.all([writing.store.put(new Blob([data]), key), writing.done]);
  return (await database.get(STORE, key)) as Blob;
}

export async function clear(shelf: Shelf): Promise<void> {
  const database = await open(shelf.database);
  await database.delete(STORE, IDBKeyRange.bound([shelf.owner], [shelf.owner + 1]));
}

/** Begins a visit, on the page's thread, and returns what gives out its shelves. */
export function beginVisit(): () => Shelf {
  const database = PREFIX + crypto.randomUUID();
  // The lock is held until the page closes, and tells other tabs that the database is in use.
  void navigator.locks.request(database, () => new Promise<never>(() => {}));
  addEventListener("pagehide", (event) => {
    if (!event.persisted) indexedDB.deleteDatabase(database);
  });
  void deleteAbandoned();
  let owner = 0;
  return () => ({ database, owner: owner++ });
}

async function deleteAbandoned(): Promise<void> {
  for (const { name } of await indexedDB.databases()) {
    if (!name?.startsWith(PREFIX)) continue;
    await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && indexedDB.deleteDatabase(name));
  }
}
