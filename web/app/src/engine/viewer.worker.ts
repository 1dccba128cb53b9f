// The quick jobs: sound for the player, pictures, labels and lessons.

import { expose, transfer } from "comlink";
import { learn, Profile } from "../../../package/src/profile.js";
import { Editor } from "./editor.js";
import { mix, type Mix, readSamples } from "./pieces.js";
import type { Excerpt, Format, Hit, Signal, Span } from "./types.js";

export interface Picture {
  /** Columns of the original, and of the signal that is listened to. */
  original: Uint8Array;
  shown: Uint8Array;
}

export interface Learnt {
  bytes: Uint8Array<ArrayBuffer>;
  hits: number;
}

/** Sound read beyond a view's ends, in seconds, for the windows of its first and last columns. */
const MARGIN = 0.02;

/** Workers have it. Unlike `File.text`, it heeds the mark of UTF-16, which spreadsheets write. */
declare const FileReaderSync: new () => { readAsText(file: Blob): string };

const summarise = (profile: Profile): Learnt => ({ bytes: profile.toBytes(), hits: profile.hits });

const api = {
  async mix(excerpt: Excerpt, from: number, to: number): Promise<Mix> {
    const mixed = await mix(await Editor.load(), excerpt, from, to);
    return transfer(mixed, [mixed.original.buffer, mixed.cleaned.buffer]);
  },

  async picture(excerpt: Excerpt, view: Span, count: number, signal: Signal): Promise<Picture> {
    const editor = await Editor.load();
    const { rate } = excerpt;
    const from = Math.max(Math.floor((view.start - MARGIN) * rate), 0);
    const { original, cleaned } = await mix(editor, excerpt, from, Math.ceil((view.end + MARGIN) * rate));
    const columns = (samples: Float32Array): Uint8Array =>
      editor.columns(excerpt, samples, view.start * rate - from, ((view.end - view.start) * rate) / count, count);
    const before = columns(original);
    if (signal === "original") return { original: before, shown: before };
    return { original: before, shown: columns(signal === "cleaned" ? cleaned : editor.removed(original, cleaned)) };
  },

  /** Columns of `step` frames each, for the whole of a mono block. */
  async columns(rate: number, samples: Float32Array, step: number): Promise<Uint8Array> {
    return (await Editor.load()).columns({ rate, channels: 1 }, samples, 0, step, samples.length / step);
  },

  /** Learns from samples `from` to `to` of these pieces. */
  async learn(format: Format, pieces: Blob[], from: number, to: number, find: boolean): Promise<Learnt> {
    const samples = await readSamples(new Blob(pieces), from, to);
    return summarise(await learn(samples, { rate: format.rate, channels: format.channels, find }));
  },

  readProfile: async (file: File): Promise<Learnt> => summarise(await Profile.load(file.slice())),

  readLabels: async (file: File): Promise<Span[]> =>
    (await Editor.load()).readLabels(new FileReaderSync().readAsText(file)),

  hitLabels: async (hits: readonly Hit[]): Promise<Blob> => new Blob([(await Editor.load()).hitLabels(hits)]),

  parseTime: async (text: string): Promise<number> => (await Editor.load()).parseTime(text),
};

export type ViewerApi = typeof api;
expose(api);
