// The layout of the columns that `picture.rs` makes.

export const ROWS = 160;
/** A column is its lowest sample, its highest, and then its rows from the lowest frequency up. */
export const COLUMN_BYTES = 2 + ROWS;
/** The byte of a sample at zero. */
export const ZERO = 128;

/** Columns kept for each piece, from which long views are drawn without reading any sound. */
export const OVERVIEW_COLUMNS = 40;

const TOP_HZ = 20_000;
const KNEE_HZ = 700;

/** How far up the spectrogram a frequency lies, from 0 to 1. */
export function heightOf(hz: number, rate: number): number {
  return Math.log1p(hz / KNEE_HZ) / Math.log1p(Math.min(TOP_HZ, rate / 2) / KNEE_HZ);
}
