// Draws the timeline's canvas: a ruler, the hits, the waveform and the spectrogram.

import { COLUMN_BYTES, heightOf, ROWS } from "../engine/picture.js";
import type { Signal, Span } from "../engine/types.js";
import type { Picture } from "../engine/viewer.worker.js";
import { pieceAt, pieceStart } from "../engine/layout.js";
import { clock } from "../model/clock.js";
import { isCleanedAt } from "../model/edits.js";
import type { Recording } from "../model/recording.js";
import { INK, spectrogram, waveform } from "./paint.js";

/** In CSS pixels from the top. */
export const RULER_END = 22;
export const HITS_END = 44;
/** The waveform's share of what is left. */
const WAVE_SHARE = 0.36;

const TICK_SECONDS = [
  0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200,
];
const LEAST_TICK_PIXELS = 76;

/** A picture that is ready to draw. It is stretched to a new view until that view's own arrives. */
export interface Artwork {
  view: Span;
  signal: Signal;
  columns: number;
  spectrogram: OffscreenCanvas;
  original: Path2D;
  shown: Path2D;
}

export function artwork(picture: Picture, view: Span, signal: Signal): Artwork {
  const columns = picture.shown.length / COLUMN_BYTES;
  const canvas = new OffscreenCanvas(columns, ROWS);
  canvas.getContext("2d")!.putImageData(spectrogram(picture.shown), 0, 0);
  return {
    view,
    signal,
    columns,
    spectrogram: canvas,
    original: waveform(picture.original),
    shown: waveform(picture.shown),
  };
}

interface Scene {
  pen: CanvasRenderingContext2D;
  recording: Recording;
  view: Span;
  width: number;
  height: number;
  waveEnd: number;
  x: (time: number) => number;
}

export function drawTimeline(canvas: HTMLCanvasElement, recording: Recording, art: Artwork | undefined): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d")!;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  pen.fillStyle = INK.ground;
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = INK.lane;
  pen.fillRect(0, 0, width, HITS_END);

  const view = recording.viewport.view.value;
  const x = (time: number): number => ((time - view.start) / (view.end - view.start)) * width;
  const scene = { pen, recording, view, width, height, x, waveEnd: HITS_END + (height - HITS_END) * WAVE_SHARE };
  if (art) drawSound(scene, art);
  drawPending(scene);
  drawRegions(scene);
  drawHits(scene);
  drawRuler(scene);
  drawFrequencies(scene);
}

function drawSound({ pen, x, height, waveEnd }: Scene, art: Artwork): void {
  const left = x(art.view.start);
  const width = x(art.view.end) - left;
  pen.drawImage(art.spectrogram, left, waveEnd, width, height - waveEnd);
  pen.save();
  pen.transform(width / art.columns, 0, 0, (waveEnd - HITS_END) / 2 - 2, left, (HITS_END + waveEnd) / 2);
  // Behind the cleaned sound, the original shows only where something was taken from it.
  pen.fillStyle = art.signal === "cleaned" ? INK.removed : `${INK.original}40`;
  pen.fill(art.original);
  pen.fillStyle = INK[art.signal];
  pen.fill(art.shown);
  pen.restore();
}

/** Fills the sound's lanes over a span, and returns how much of it is in view. */
function cover({ pen, x, width, height }: Scene, span: Span, colour: string): { left: number; width: number } {
  const left = Math.max(x(span.start), -1);
  const covered = Math.min(x(span.end), width + 1) - left;
  pen.fillStyle = colour;
  if (covered > 0) pen.fillRect(left, HITS_END, Math.max(covered, 1), height);
  return { left, width: covered };
}

/** Dims what is not yet cleaned with the present settings. */
function drawPending(scene: Scene): void {
  const { recording, view } = scene;
  const { layout } = recording;
  void recording.revision.value;
  const last = pieceAt(layout, view.end * layout.rate - 1);
  const isPending = (piece: number): boolean => recording.cleaned[piece]?.key !== recording.key.value;
  for (let piece = pieceAt(layout, view.start * layout.rate); piece <= last; piece++) {
    const first = piece;
    while (piece <= last && isPending(piece)) piece++;
    cover(
      scene,
      { start: pieceStart(layout, first) / layout.rate, end: pieceStart(layout, piece) / layout.rate },
      `${INK.ground}a0`,
    );
  }
}

function drawRegions(scene: Scene): void {
  const { pen, recording, view } = scene;
  const { only, protect } = recording.history.now.value;
  const mark = (spans: readonly Span[], label: string): void => {
    for (const span of spans) {
      const { left, width } = cover(scene, span, `${INK.kept}38`);
      if (width <= 0) continue;
      pen.fillStyle = INK.kept;
      pen.fillRect(left, HITS_END, Math.max(width, 2), 3);
      if (width > pen.measureText(label).width + 12) pen.fillText(label, left + 6, HITS_END + 14);
    }
  };
  const edges = [view.start, ...only.flatMap((span) => [span.start, span.end]), view.end];
  mark(
    only.length ? [...only, view].map((_, gap) => ({ start: edges[2 * gap]!, end: edges[2 * gap + 1]! })) : [],
    "Not cleaned",
  );
  mark(protect, "Protected");
}

function drawHits({ pen, recording, view, x }: Scene): void {
  const edits = recording.history.now.value;
  let drawnTo = -Infinity;
  for (const hit of recording.hits.value) {
    const left = x(hit.start);
    const width = Math.max(x(hit.end) - left, 2);
    // In a long view, thousands of hits share a pixel.
    if (hit.end < view.start || hit.start > view.end || left + width < drawnTo + 1) continue;
    drawnTo = left + width;
    pen.beginPath();
    pen.roundRect(left, RULER_END + 5, width, HITS_END - RULER_END - 10, 2);
    pen.fillStyle = INK.removed;
    pen.strokeStyle = INK.kept;
    if (isCleanedAt(edits, (hit.start + hit.end) / 2)) pen.fill();
    else pen.stroke();
  }
}

function drawRuler({ pen, view, width, x }: Scene): void {
  const least = ((view.end - view.start) * LEAST_TICK_PIXELS) / width;
  const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? least;
  const decimals = Math.max(Math.ceil(-Math.log10(step)), 0);
  pen.fillStyle = INK.text;
  for (let tick = Math.ceil(view.start / step); tick * step < view.end; tick++) {
    const left = Math.round(x(tick * step));
    const label = clock(tick * step, decimals);
    if (left > 0) pen.fillRect(left, 7, 1, RULER_END - 11);
    if (left + 8 + pen.measureText(label).width < width) pen.fillText(label, left + 6, 13);
  }
}

function drawFrequencies({ pen, recording, height, waveEnd }: Scene): void {
  for (const hz of [300, 1000, 3000, 8000]) {
    const share = heightOf(hz, recording.layout.rate);
    if (share > 0.96) continue;
    const y = height - share * (height - waveEnd);
    const label = hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`;
    pen.fillStyle = `${INK.ground}b0`;
    pen.beginPath();
    pen.roundRect(4, y - 8, pen.measureText(label).width + 8, 16, 4);
    pen.fill();
    pen.fillStyle = INK.text;
    pen.fillText(label, 8, y + 0.5);
  }
}
