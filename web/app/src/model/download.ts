import { signal } from "@preact/signals";
import { proxy } from "comlink";
import type { Piece } from "../engine/types.js";
import { newMediaWorker } from "../engine/workers.js";
import type { Choice } from "../media/choices.js";
import { complain, tell } from "./notices.js";
import type { Recording } from "./recording.js";
import { until } from "./until.js";

export interface Download {
  recording: Recording;
  /** How much of the file is written. It is absent while cleaning has still to finish. */
  written: number | undefined;
}

/** How long the browser is given to begin a download, in milliseconds. It may be asking where to save. */
const LINK_MS = 600_000;

export const downloading = signal<Download | undefined>(undefined);
const cancelled = signal(false);
const worker = newMediaWorker();

export function save(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), LINK_MS);
}

/** Downloads each in turn, as soon as it is cleaned. One that lacks the kind gets its own first choice. */
export async function download(recordings: readonly Recording[], kind: Choice["kind"] | undefined): Promise<void> {
  if (downloading.value) return;
  cancelled.value = false;
  for (const recording of recordings) {
    downloading.value = { recording, written: undefined };
    recording.paused.value = false;
    const isOff = (): boolean =>
      cancelled.value || recording.closed.value || recording.paused.value || !!recording.failure.value;
    await until(() => recording.finished.value || isOff());
    if (recording.failure.value) complain("A file was left out", recording.failure.value);
    if (!isOff()) await write(recording, kind);
    if (cancelled.peek()) break;
  }
  downloading.value = undefined;
}

export function cancelDownload(): void {
  cancelled.value = true;
  worker.stop();
}

async function write(recording: Recording, kind: Choice["kind"] | undefined): Promise<void> {
  const { file, shelf } = recording;
  const { choices, origin } = recording.details.value!;
  const choice = choices.find((it) => it.kind === kind) ?? choices[0]!;
  const edits = recording.history.now.value;
  // These stay as they are now, whatever is changed while the file is written.
  const { pieces, regions } = recording.excerpt(0, recording.frames.value);
  const order = { file, shelf, choice, origin, regions, layout: recording.layout, pieces: pieces.length };
  const name = `${recording.stem}-clean.${choice.extension}`;
  const getPiece = (index: number): Piece => {
    if (downloading.value?.recording === recording) downloading.value = { recording, written: index / pieces.length };
    return pieces[index]!;
  };
  try {
    downloading.value = { recording, written: 0 };
    save(await worker.call((api) => api.encode(order, proxy(getPiece))), name);
    recording.saved.value = edits;
    tell(`Downloading “${name}”.`);
  } catch (error) {
    complain(`“${name}” could not be written`, error);
  } finally {
    worker.stop();
  }
}
