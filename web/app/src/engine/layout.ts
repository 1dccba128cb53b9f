// Where a recording's stretches and pieces lie, in frames.
//
// The engine cleans in stretches of about half a minute, each from its own input alone. The app keeps
// sound on disk in pieces of a tenth of that, so that the start of a stretch is heard before its end is
// cleaned. The first stretch is longer than the others, and the first piece shorter.

import type { Format } from "./types.js";

export interface Layout extends Format {
  /** From one stretch to the next. */
  stretchFrames: number;
  /** How far a stretch's input reaches before its output, and after it. */
  before: number;
  after: number;
}

const PIECES_IN_A_STRETCH = 10;

export function stretchStart(layout: Layout, stretch: number): number {
  return stretch && stretch * layout.stretchFrames + layout.before;
}

export function stretchAt(layout: Layout, frame: number): number {
  return Math.floor(Math.max(frame - layout.before, 0) / layout.stretchFrames);
}

export function pieceFrames(layout: Layout): number {
  return layout.stretchFrames / PIECES_IN_A_STRETCH;
}

/** What the first piece lacks, so that every stretch starts with a piece. */
export function shortfall(layout: Layout): number {
  return (pieceFrames(layout) - (layout.before % pieceFrames(layout))) % pieceFrames(layout);
}

export function pieceStart(layout: Layout, piece: number): number {
  return piece && piece * pieceFrames(layout) - shortfall(layout);
}

export function pieceAt(layout: Layout, frame: number): number {
  return Math.floor((Math.max(frame, 0) + shortfall(layout)) / pieceFrames(layout));
}
