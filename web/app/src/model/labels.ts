// Audacity's label tracks, which `declack clean --only` and `--except` also read.

import type { Span } from "../engine/types.js";
import { viewer } from "../engine/workers.js";
import { cleanOnly, protect } from "./actions.js";
import { counted } from "./clock.js";
import { save } from "./download.js";
import { complain, tell } from "./notices.js";
import type { Recording } from "./recording.js";

export type RegionKind = "protect" | "only";

/** Half a million labels. */
const MOST_BYTES = 20e6;
const NAMES: Record<RegionKind, string> = { protect: "protected", only: "cleaned" };

export async function exportHits(recording: Recording): Promise<void> {
  try {
    const hits = recording.hits.value;
    save(await viewer.call((api) => api.hitLabels(hits)), `${recording.stem}-hits.txt`);
  } catch (error) {
    complain("The labels could not be written", error);
  }
}

export function exportRegions(recording: Recording, kind: RegionKind): void {
  const line = ({ start, end }: Span): string => `${start.toFixed(6)}\t${end.toFixed(6)}\t${NAMES[kind]}\n`;
  save(new Blob(recording.history.now.value[kind].map(line)), `${recording.stem}-${kind}.txt`);
}

export async function importRegions(recording: Recording, kind: RegionKind, file: File): Promise<void> {
  try {
    if (file.size > MOST_BYTES) throw new Error("it is too large to be a label track");
    const labels = await viewer.call((api) => api.readLabels(file));
    const seconds = recording.seconds.value;
    const spans = labels
      .map(({ start, end }) => ({ start, end: Math.min(end, seconds) }))
      .filter((it) => it.end > it.start);
    if (!spans.length) throw new Error("none of its labels covers a stretch of this recording");
    (kind === "protect" ? protect : cleanOnly)(recording, spans);
    tell(`Imported ${counted(spans.length, "label")}.`);
  } catch (error) {
    complain(`“${file.name}” could not be imported`, error);
  }
}
