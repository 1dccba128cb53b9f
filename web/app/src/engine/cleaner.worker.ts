// Cleans one stretch at a time, and hands back each piece as soon as it is done.

import { expose } from "comlink";
import type { Setup } from "../../../package/src/options.js";
import { Editor } from "./editor.js";
import { type Gathered, Gatherer, overview, readSamples } from "./pieces.js";
import { keep, type Shelf } from "./scratch.js";
import { type Layout, pieceAt, pieceStart, stretchStart } from "./layout.js";
import type { Hit } from "./types.js";

export interface Job {
  shelf: Shelf;
  layout: Layout;
  /** Differs whenever the setup does. */
  key: string;
  setup: Setup;
  stretch: number;
  /** The frames to feed. */
  input: { from: number; to: number };
  /** The original's pieces that hold the input. */
  pieces: Blob[];
}

export interface CleanedPiece {
  samples: Blob;
  overviews: { cleaned: Uint8Array; removed: Uint8Array };
}

export interface StretchEnd {
  seam: Float32Array;
  hits: Hit[];
}

let cancelled = false;

/** Returns nothing if it was cancelled. */
async function clean(
  job: Job,
  onPiece: (index: number, piece: CleanedPiece) => unknown,
): Promise<StretchEnd | undefined> {
  cancelled = false;
  const editor = await Editor.load();
  const { layout, input } = job;
  const { channels } = layout;
  const firstPiece = pieceAt(layout, input.from);
  const originals = await Promise.all(job.pieces.map((piece) => readSamples(piece)));

  const gatherer = new Gatherer(layout, pieceAt(layout, stretchStart(layout, job.stretch)));
  const stores: Promise<void>[] = [];
  const store = async (piece: Gathered): Promise<void> => {
    const { index, samples } = piece;
    const removed = { index, samples: editor.removed(originals[index - firstPiece]!, samples) };
    const overviews = { cleaned: overview(editor, layout, piece), removed: overview(editor, layout, removed) };
    await onPiece(index, { samples: await keep(job.shelf, `cleaned ${index}`, samples), overviews });
  };
  const hand = (pieces: Gathered[]): void => void stores.push(...pieces.map(store));

  editor.useCleaner(job.key, job.setup);
  editor.beginStretch(job.stretch);
  for (const [index, samples] of originals.entries()) {
    const start = pieceStart(layout, firstPiece + index);
    const block = samples.subarray(Math.max(input.from - start, 0) * channels, (input.to - start) * channels);
    hand(gatherer.add(editor.process(block)));
    await breathe();
    if (cancelled) {
      await Promise.all(stores);
      return undefined;
    }
  }
  const { rest, ...end } = editor.finishStretch();
  hand([...gatherer.add(rest), ...gatherer.rest()]);
  await Promise.all(stores);
  return end;
}

/** Lets messages in and stores go on. */
function breathe(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

function cancel(): void {
  cancelled = true;
}

const api = { clean, cancel };
export type CleanerApi = typeof api;
expose(api);
