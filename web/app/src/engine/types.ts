// What the page and its workers pass to each other.

import type { Layout } from "./layout.js";

export interface Format {
  rate: number;
  channels: number;
}

/** In seconds. */
export interface Span {
  start: number;
  end: number;
}

export interface Hit extends Span {
  /** Of what was removed, in dBFS. */
  level: number;
}

export interface Regions {
  /** What is cleaned. None is everything. */
  only: readonly Span[];
  /** What is left as it was, even inside `only`. */
  protect: readonly Span[];
}

export type Signal = "original" | "cleaned" | "removed";

/** A few seconds of a recording on disk, as interleaved 32-bit floats. */
export interface Piece {
  original: Blob;
  /** Absent until it has been cleaned. */
  cleaned: Blob | undefined;
  /** For the first piece of a stretch, what the stretch before it fades out with. */
  seam: Float32Array | undefined;
}

/** A run of pieces, with all that is needed to hear them. */
export interface Excerpt extends Layout {
  /** The index of the first piece. */
  first: number;
  pieces: Piece[];
  regions: Regions;
}
