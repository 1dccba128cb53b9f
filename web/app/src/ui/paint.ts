// Turning columns into pixels. The timeline is dark in both themes, as a spectrogram needs.

import { COLUMN_BYTES, ROWS, ZERO } from "../engine/picture.js";

export const INK = {
  ground: "#0e1420",
  lane: "#161e2d",
  text: "#aab4c5",
  original: "#9fb0c9",
  cleaned: "#4fd6c2",
  removed: "#ff9a4d",
  kept: "#8ab4ff",
};

/** From silence to loud, evenly brighter, so that it reads without colour vision. */
const HEAT = [INK.ground, "#14284b", "#17507a", "#1b8493", "#4fbfa5", "#c5e8a5", "#fffbe0"];

/** A pixel for each level. */
const PALETTE = ((): Uint32Array => {
  const stops = HEAT.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const bytes = Array.from({ length: 256 }, (_, level) => {
    const place = (level / 256) * (stops.length - 1);
    const [low, high] = [stops[Math.floor(place)]!, stops[Math.floor(place) + 1]!];
    return [...low.map((part, index) => part + (high[index]! - part) * (place % 1)), 255];
  });
  return new Uint32Array(Uint8Array.from(bytes.flat()).buffer);
})();

export function spectrogram(columns: Uint8Array): ImageData {
  const width = columns.length / COLUMN_BYTES;
  const image = new ImageData(width, ROWS);
  const pixels = new Uint32Array(image.data.buffer);
  for (let x = 0; x < width; x++) {
    for (let row = 0; row < ROWS; row++) {
      pixels[(ROWS - 1 - row) * width + x] = PALETTE[columns[x * COLUMN_BYTES + 2 + row]!]!;
    }
  }
  return image;
}

/** A shape that is a unit wide for each column, and from -1 to 1 high. */
export function waveform(columns: Uint8Array): Path2D {
  const width = columns.length / COLUMN_BYTES;
  const height = (x: number, side: number): number => (ZERO - columns[x * COLUMN_BYTES + side]!) / ZERO;
  /** So that silence is still a line. */
  const thickness = 0.008;
  const path = new Path2D();
  for (let x = 0; x < width; x++) path.lineTo(x + 0.5, height(x, 1) - thickness);
  for (let x = width - 1; x >= 0; x--) path.lineTo(x + 0.5, height(x, 0) + thickness);
  return path;
}
