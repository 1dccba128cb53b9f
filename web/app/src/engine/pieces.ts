// Cutting sound into pieces, and reading it back as it is to be heard.

import type { Editor, Samples } from "./editor.js";
import { OVERVIEW_COLUMNS } from "./picture.js";
import { type Layout, pieceFrames, pieceStart, shortfall } from "./layout.js";
import type { Excerpt, Piece } from "./types.js";

const SAMPLE_BYTES = Float32Array.BYTES_PER_ELEMENT;

export interface Gathered {
  index: number;
  samples: Samples;
}

/** Gathers blocks of any length into pieces. */
export class Gatherer {
  readonly #layout: Layout;
  #piece: Gathered;
  #filled = 0;

  constructor(layout: Layout, firstPiece: number) {
    this.#layout = layout;
    this.#piece = this.#empty(firstPiece);
  }

  /** Returns the pieces that the block completes. */
  add(block: Float32Array): Gathered[] {
    const whole: Gathered[] = [];
    while (block.length) {
      const { index, samples } = this.#piece;
      const part = block.subarray(0, samples.length - this.#filled);
      samples.set(part, this.#filled);
      this.#filled += part.length;
      block = block.subarray(part.length);
      if (this.#filled === samples.length) {
        whole.push(this.#piece);
        this.#piece = this.#empty(index + 1);
        this.#filled = 0;
      }
    }
    return whole;
  }

  /** The last, short piece, less `dropped` samples, if anything is left of it. */
  rest(dropped = 0): Gathered[] {
    const { index, samples } = this.#piece;
    return this.#filled > dropped ? [{ index, samples: samples.subarray(0, this.#filled - dropped) }] : [];
  }

  #empty(index: number): Gathered {
    const frames = pieceStart(this.#layout, index + 1) - pieceStart(this.#layout, index);
    return { index, samples: new Float32Array(frames * this.#layout.channels) };
  }
}

/** Every piece's columns have one width, so some of the first piece's lie before the recording. */
export function overview(editor: Editor, layout: Layout, { index, samples }: Gathered): Uint8Array {
  const first = index ? 0 : -shortfall(layout);
  return editor.columns(layout, samples, first, pieceFrames(layout) / OVERVIEW_COLUMNS, OVERVIEW_COLUMNS);
}

export function framesIn(piece: Blob, channels: number): number {
  return piece.size / SAMPLE_BYTES / channels;
}

export async function readSamples(piece: Blob, from = 0, to = piece.size / SAMPLE_BYTES): Promise<Samples> {
  return new Float32Array(await piece.slice(from * SAMPLE_BYTES, to * SAMPLE_BYTES).arrayBuffer());
}

export interface Mix {
  original: Samples;
  /** With the regions applied. Where nothing is cleaned yet, it is the original. */
  cleaned: Samples;
}

/** Frames `from` to `to` of a recording. Playing, drawing and saving all read through this. */
export async function mix(editor: Editor, excerpt: Excerpt, from: number, to: number): Promise<Mix> {
  const { channels } = excerpt;
  const original = new Float32Array((to - from) * channels);
  const cleaned = new Float32Array(original.length);
  const reads = excerpt.pieces.map(async (piece, index) => {
    const start = pieceStart(excerpt, excerpt.first + index);
    const first = Math.max(from - start, 0) * channels;
    const last = Math.min(to - start, framesIn(piece.original, channels)) * channels;
    if (first >= last) return;
    const [before, after] = await Promise.all([
      readSamples(piece.original, first, last),
      readCleaned(editor, excerpt, piece, first, last),
    ]);
    const at = (start - from) * channels + first;
    original.set(before, at);
    cleaned.set(after ?? before, at);
  });
  await Promise.all(reads);
  editor.applyRegions(excerpt, excerpt.regions, from, original, cleaned);
  return { original, cleaned };
}

async function readCleaned(
  editor: Editor,
  layout: Layout,
  { cleaned, seam }: Piece,
  from: number,
  to: number,
): Promise<Samples | undefined> {
  if (!cleaned) return undefined;
  if (!seam || from >= seam.length) return readSamples(cleaned, from, to);
  const samples = await readSamples(cleaned, 0, Math.max(to, seam.length));
  editor.join(layout, seam, samples);
  return samples.subarray(from, to);
}
