// The columns of the timeline, from the sound itself close up and from overviews further out.

import { pieceFrames, shortfall } from "../engine/layout.js";
import { COLUMN_BYTES, OVERVIEW_COLUMNS, ZERO } from "../engine/picture.js";
import type { Signal, Span } from "../engine/types.js";
import type { Picture } from "../engine/viewer.worker.js";
import { viewer } from "../engine/workers.js";
import { isCleanedAt } from "./edits.js";
import type { Recording } from "./recording.js";

/** The most samples that are read for one picture: a minute of mono at 48 kHz. */
const MOST_SAMPLES = 3e6;

export async function picture(recording: Recording, view: Span, count: number, signal: Signal): Promise<Picture> {
  const { rate, channels } = recording.layout;
  if ((view.end - view.start) * rate * channels > MOST_SAMPLES) {
    const original = fromOverviews(recording, view, count, "original");
    return { original, shown: signal === "original" ? original : fromOverviews(recording, view, count, signal) };
  }
  // Wider than the view, for the margins that the worker reads.
  const excerpt = recording.excerpt((view.start - 0.1) * rate, (view.end + 0.1) * rate);
  return viewer.call((api) => api.picture(excerpt, view, count, signal));
}

/** Each column has the extremes of the overview's columns that it covers, and the spectrum of the loudest. */
function fromOverviews(recording: Recording, view: Span, count: number, signal: Signal): Uint8Array {
  const { layout } = recording;
  const edits = recording.history.now.value;
  const perSecond = (layout.rate * OVERVIEW_COLUMNS) / pieceFrames(layout);
  const early = shortfall(layout) / layout.rate;
  const edge = (column: number): number =>
    Math.floor((early + view.start + ((view.end - view.start) * column) / count) * perSecond);
  const overviewAt = (source: number): Uint8Array | undefined => {
    const index = Math.floor(source / OVERVIEW_COLUMNS);
    const cleaned = recording.cleaned[index];
    if (signal !== "original" && cleaned && isCleanedAt(edits, (source + 0.5) / perSecond - early))
      return cleaned.overviews[signal];
    return signal === "removed" ? undefined : recording.original[index]?.overview;
  };

  const columns = new Uint8Array(count * COLUMN_BYTES);
  for (let column = 0; column < count; column++) {
    let [low, high, widest] = [ZERO, ZERO, -1];
    const end = Math.max(edge(column + 1), edge(column) + 1);
    for (let source = edge(column); source < end; source++) {
      const overview = overviewAt(source);
      if (!overview) continue;
      const at = (source % OVERVIEW_COLUMNS) * COLUMN_BYTES;
      low = Math.min(low, overview[at]!);
      high = Math.max(high, overview[at + 1]!);
      if (overview[at + 1]! - overview[at]! <= widest) continue;
      widest = overview[at + 1]! - overview[at]!;
      columns.set(overview.subarray(at, at + COLUMN_BYTES), column * COLUMN_BYTES);
    }
    columns.set([low, high], column * COLUMN_BYTES);
  }
  return columns;
}
