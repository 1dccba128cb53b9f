// The columns of the app's waveform and spectrogram, from the built module.

import { expect, test } from "@playwright/test";
import { load } from "../package/dist/load.js";

const RATE = 48000;

async function column(samples, channels, step) {
  const { native } = await load("studio");
  native.putSamples(samples);
  const [low, high, ...rows] = native.bytes(native.exports.picture_columns(RATE, channels, 2400, step, 1));
  return { low, high, rows };
}

test("a sine lights its row at its level, even in antiphase", async () => {
  const sine = (_, at) => (at % 2 ? 0.01 : -0.01) * Math.sin((2 * Math.PI * 3000 * (at >> 1)) / RATE);
  const { low, high, rows } = await column(Float32Array.from({ length: 19200 }, sine), 2, 480);
  expect([low, high]).toEqual([128 - 13, 128 + 13]);
  expect(rows.indexOf(Math.max(...rows))).toBe(Math.floor((160 * Math.log1p(3000 / 700)) / Math.log1p(20000 / 700)));
  // -40 dB, on a scale from -100 to -20.
  expect(Math.max(...rows)).toBe(Math.floor(255 * 0.75));
});

test("a click shows wherever it falls in a wide column", async () => {
  for (const at of [2400, 3000, 7199]) {
    const { rows } = await column(new Float32Array(9600).fill(0.5, at, at + 1), 1, 4800);
    expect(Math.min(...rows)).toBeGreaterThan(100);
  }
});
