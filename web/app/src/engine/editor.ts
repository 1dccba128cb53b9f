// The module's functions for the editor, in typed form. Only workers call them.

import { load } from "../../../package/src/load.js";
import type { Exports, Native } from "../../../package/src/native.js";
import { sendSetup, type Setup, withDefaults } from "../../../package/src/options.js";
import type { Format, Hit, Regions, Span } from "./types.js";
import type { Layout } from "./layout.js";

/** Those of `editor.rs`. */
interface EditorExports extends Exports {
  stretch_frames(cleaner: number, index: number): number;
  stretch_begin(cleaner: number, index: number): number;
  stretch_seam(cleaner: number): number;
  stretch_hits(cleaner: number): number;
  stretch_join(cleaner: number, seamLength: number): number;
  regions_apply(rate: number, channels: number, startFrame: number, only: number): number;
  samples_subtract(): number;
  labels_read(): number;
  labels_of_hits(): number;
  time_parse(): number;
  picture_columns(rate: number, channels: number, first: number, step: number, count: number): number;
}

export type Samples = Float32Array<ArrayBuffer>;

export class Editor {
  static #loaded: Editor | undefined;
  readonly #native: Native<EditorExports>;
  readonly #exports: EditorExports;
  /** The latest cleaner, which is kept for as long as its setup is wanted. */
  #cleaner: { key: string; handle: number } | undefined;

  private constructor(native: Native<EditorExports>) {
    this.#native = native;
    this.#exports = native.exports;
  }

  static async load(): Promise<Editor> {
    const { native } = await load("studio");
    return (Editor.#loaded ??= new Editor(native as Native<EditorExports>));
  }

  /** Makes the cleaner that the calls for stretches use, unless the one with this key is there. */
  useCleaner(key: string, setup: Setup): void {
    if (this.#cleaner?.key === key) return;
    if (this.#cleaner) this.#exports.object_close(this.#cleaner.handle);
    this.#cleaner = undefined;
    sendSetup(this.#native, setup);
    this.#cleaner = { key, handle: this.#native.check(this.#exports.cleaner_new(setup.rate, setup.channels)) };
  }

  layout(format: Format): Layout {
    this.#usePlainCleaner(format);
    const [[inputStart, inputEnd, start, end]] = this.#rows(this.#exports.stretch_frames(this.#handle, 1), 4) as [
      [number, number, number, number],
    ];
    return { ...format, stretchFrames: end - start, before: start - inputStart, after: inputEnd - end };
  }

  beginStretch(index: number): void {
    this.#native.check(this.#exports.stretch_begin(this.#handle, index));
  }

  /** Returns the samples that are ready, as a view that the next call spoils. */
  process(block: Float32Array): Samples {
    this.#native.putSamples(block);
    return this.#samples(this.#exports.cleaner_process(this.#handle));
  }

  finishStretch(): { rest: Samples; seam: Samples; hits: Hit[] } {
    const rest = this.#samples(this.#exports.cleaner_finish(this.#handle)).slice();
    const seam = this.#samples(this.#exports.stretch_seam(this.#handle)).slice();
    const rows = this.#rows(this.#exports.stretch_hits(this.#handle), 3);
    return { rest, seam, hits: rows.map(([start = 0, end = 0, level = 0]) => ({ start, end, level })) };
  }

  /** Fades from the earlier stretch's seam into the start of the next, which is changed. */
  join(format: Format, seam: Float32Array, next: Float32Array): void {
    this.#usePlainCleaner(format);
    this.#changeSecond(seam, next, () => this.#exports.stretch_join(this.#handle, seam.length));
  }

  /** Puts the original back into `cleaned` wherever the regions say. */
  applyRegions(format: Format, regions: Regions, start: number, original: Float32Array, cleaned: Float32Array): void {
    if (!regions.only.length && !regions.protect.length) return;
    this.#putNumbers([...regions.only, ...regions.protect].flatMap((span) => [span.start, span.end]));
    this.#changeSecond(original, cleaned, () =>
      this.#exports.regions_apply(format.rate, format.channels, start, regions.only.length),
    );
  }

  removed(original: Float32Array, cleaned: Float32Array): Samples {
    const removed = cleaned.slice();
    this.#changeSecond(original, removed, () => this.#exports.samples_subtract());
    return removed;
  }

  /** Columns of a picture that start at frame `first` of the samples, each `step` frames wide. */
  columns(format: Format, samples: Float32Array, first: number, step: number, count: number): Uint8Array<ArrayBuffer> {
    this.#native.putSamples(samples);
    return this.#bytes(this.#exports.picture_columns(format.rate, format.channels, first, step, count));
  }

  readLabels(text: string): Span[] {
    this.#native.putBytes(new TextEncoder().encode(text));
    return this.#rows(this.#exports.labels_read(), 2).map(([start = 0, end = 0]) => ({ start, end }));
  }

  hitLabels(hits: readonly Hit[]): Uint8Array<ArrayBuffer> {
    this.#putNumbers(hits.flatMap((hit) => [hit.start, hit.end, hit.level]));
    return this.#bytes(this.#exports.labels_of_hits());
  }

  parseTime(text: string): number {
    this.#native.putBytes(new TextEncoder().encode(text));
    return this.#rows(this.#exports.time_parse(), 1)[0]![0]!;
  }

  get #handle(): number {
    if (!this.#cleaner) throw new Error("there is no cleaner");
    return this.#cleaner.handle;
  }

  #usePlainCleaner({ rate, channels }: Format): void {
    this.useCleaner(`${rate} ${channels}`, {
      rate,
      channels,
      method: "studio",
      profiles: [],
      controls: withDefaults({}),
    });
  }

  #changeSecond(first: Float32Array, second: Float32Array, call: () => number): void {
    const length = first.length + second.length;
    const samples = this.#native.samples(length);
    samples.set(first);
    samples.set(second, first.length);
    this.#native.check(call());
    second.set(this.#native.samples(length).subarray(first.length));
  }

  #putNumbers(numbers: number[]): void {
    this.#native.putBytes(new Uint8Array(Float64Array.from(numbers).buffer));
  }

  #samples(status: number): Samples {
    return this.#native.samples(this.#native.check(status));
  }

  #bytes(status: number): Uint8Array<ArrayBuffer> {
    return this.#native.bytes(this.#native.check(status)).slice();
  }

  #rows(status: number, width: number): number[][] {
    const numbers = new Float64Array(this.#bytes(status).buffer);
    return Array.from({ length: numbers.length / width }, (_, row) => [
      ...numbers.subarray(row * width, (row + 1) * width),
    ]);
  }
}
