// The open files.

import { batch, signal } from "@preact/signals";
import { clear } from "../engine/scratch.js";
import { type Settings, USUAL_SETTINGS } from "./edits.js";
import { profiles } from "./profiles.js";
import { Recording, type Source } from "./recording.js";

export const recordings = signal<readonly Recording[]>([]);
export const current = signal<Recording | undefined>(undefined);
export const page = signal<"files" | "microphone">("files");

export function usualSettings(): Settings {
  return { ...USUAL_SETTINGS, profiles: profiles.value.filter((profile) => profile.usual) };
}

/** Opens files with the settings of the one in view, and shows the first. */
export function openFiles(files: readonly File[], source: Source = "file", settings?: Settings): void {
  const inherited = settings ?? current.value?.history.now.value.settings ?? usualSettings();
  const opened = files.map((file) => new Recording(file, source, inherited));
  if (!opened.length) return;
  batch(() => {
    recordings.value = [...recordings.value, ...opened];
    current.value = opened[0];
    page.value = "files";
  });
}

export function closeFile(recording: Recording): void {
  const index = recordings.value.indexOf(recording);
  batch(() => {
    recording.closed.value = true;
    recordings.value = recordings.value.toSpliced(index, 1);
    if (current.value === recording) current.value = recordings.value[index] ?? recordings.value.at(-1);
  });
  void clear(recording.shelf);
}
