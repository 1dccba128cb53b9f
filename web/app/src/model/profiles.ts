// The profiles that are kept between visits.
//
// Version 1 of the database is released: later versions must upgrade it, and never drop a record.

import { signal } from "@preact/signals";
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Learnt } from "../engine/viewer.worker.js";
import { viewer } from "../engine/workers.js";
import { complain, tell } from "./notices.js";

export interface SavedProfile {
  id: string;
  name: string;
  /** A `.declack` file. */
  bytes: Uint8Array<ArrayBuffer>;
  hits: number;
  /** In milliseconds since 1970. */
  created: number;
  /** Whether a new visit starts with it. */
  usual: boolean;
}

interface Schema extends DBSchema {
  profiles: { key: string; value: SavedProfile };
}

const VERSION = 1;

export const profiles = signal<readonly SavedProfile[]>([]);

const database: Promise<IDBPDatabase<Schema>> = openDB<Schema>("declack", VERSION, {
  upgrade: (created) => void created.createObjectStore("profiles", { keyPath: "id" }),
  // A later release, in another tab, is waiting to upgrade it.
  blocking: () => void database.then((open) => open.close()),
});

const byAge = (a: SavedProfile, b: SavedProfile): number => a.created - b.created;

export async function loadProfiles(): Promise<void> {
  try {
    profiles.value = (await (await database).getAll("profiles")).sort(byAge);
  } catch (error) {
    complain("Your profiles could not be read", error);
  }
}

/** The profile works for this visit even if it cannot be stored. */
async function put(profile: SavedProfile): Promise<void> {
  profiles.value = [...profiles.value.filter((it) => it.id !== profile.id), profile].sort(byAge);
  try {
    await (await database).put("profiles", profile);
  } catch (error) {
    complain(`Export “${profile.name}” to keep it, as it could not be stored`, error);
  }
}

export async function addProfile(name: string, learnt: Learnt): Promise<SavedProfile> {
  const taken = new Set(profiles.value.map((profile) => profile.name));
  let unique = name;
  for (let number = 2; taken.has(unique); number++) unique = `${name} ${number}`;
  const profile = { id: crypto.randomUUID(), name: unique, ...learnt, created: Date.now(), usual: true };
  await put(profile);
  return profile;
}

export async function importProfile(file: File): Promise<SavedProfile | undefined> {
  try {
    const learnt = await viewer.call((api) => api.readProfile(file));
    return await addProfile(file.name.replace(/\.declack$/i, "") || "Profile", learnt);
  } catch (error) {
    complain(`“${file.name}” could not be imported`, error);
    return undefined;
  }
}

export function changeProfile(id: string, change: Partial<Pick<SavedProfile, "name" | "usual">>): void {
  const profile = profiles.value.find((it) => it.id === id);
  if (profile) void put({ ...profile, ...change });
}

export async function deleteProfile(profile: SavedProfile): Promise<void> {
  try {
    await (await database).delete("profiles", profile.id);
    profiles.value = profiles.value.filter((it) => it.id !== profile.id);
    tell(`Deleted “${profile.name}”.`, { label: "Bring it back", run: () => void put(profile) });
  } catch (error) {
    complain(`“${profile.name}” could not be deleted`, error);
  }
}
