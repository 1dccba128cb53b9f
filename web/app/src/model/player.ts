// Plays the recording in view.
//
// The original and the cleaned sound always play together, through a gain each, so that switching
// between them, or to their difference, happens at the same instant and without a gap.

import { effect, signal } from "@preact/signals";
import type { Format, Signal } from "../engine/types.js";
import { mixer } from "../engine/workers.js";
import { current, page } from "./files.js";
import { complain } from "./notices.js";
import type { Recording } from "./recording.js";
import { sleep, until } from "./until.js";

/** All in seconds. Sound is queued in chunks, far enough ahead to ride out a busy moment. */
const CHUNK = 0.25;
const AHEAD = 0.75;
const START_DELAY = 0.06;
const LEAST_DELAY = 0.02;
/** A selection shorter than this, such as a hit, is played with this much on each side. */
const CONTEXT = 0.5;
/** The time constant of a switch or a stop: too quick to notice, and too slow to click. */
const FADE = 0.003;

/** The shares of the original and of the cleaned sound. */
const GAINS: Record<Signal, [number, number]> = { original: [1, 0], cleaned: [0, 1], removed: [1, -1] };

export const listening = signal<Signal>("cleaned");
export const playback = signal<"stopped" | "waiting" | "playing">("stopped");

let context: AudioContext | undefined;
const running = signal<Run | undefined>(undefined);

/** A context at the file's own rate joins chunks exactly, and resamples once, at its output. */
function contextAt(rate: number): AudioContext {
  if (context?.sampleRate !== rate) {
    void context?.close();
    context = new AudioContext({ sampleRate: rate });
  }
  void context.resume();
  return context;
}

/** One spell of playing. */
class Run {
  readonly recording: Recording;
  readonly #format: Format;
  readonly #context: AudioContext;
  readonly #gains: GainNode[];
  /** Chunks that are queued or playing. `at` is in frames on the context's clock. */
  #queue: { at: number; from: number; to: number; cleaned: boolean }[] = [];

  constructor(recording: Recording) {
    this.recording = recording;
    this.#format = recording.layout;
    const context = (this.#context = contextAt(this.#format.rate));
    this.#gains = GAINS[listening.value].map((gain) => new GainNode(context, { gain }));
    for (const gain of this.#gains) gain.connect(context.destination);
  }

  get #isOver(): boolean {
    return running.value !== this;
  }

  get #now(): number {
    return this.#context.currentTime * this.#format.rate;
  }

  get lacksCleaned(): boolean {
    return this.#queue.some((chunk) => !chunk.cleaned);
  }

  fadeTo(gains: readonly number[]): void {
    this.#gains.forEach(({ gain }, index) => gain.setTargetAtTime(gains[index]!, this.#context.currentTime, FADE));
  }

  end(): void {
    this.fadeTo([0, 0]);
    void sleep(20 * FADE).then(() => {
      for (const gain of this.#gains) gain.disconnect();
      if (!running.value && this.#context.state === "running") void this.#context.suspend();
    });
  }

  /** Plays from one time until another, or until the run is over. */
  async play(start: number, end: number): Promise<void> {
    const { recording } = this;
    const { rate } = this.#format;
    const last = (): number => Math.min(Math.round(end * rate), recording.frames.value);
    let from = Math.round(start * rate);
    let at = 0;
    this.#follow();
    while (from < last()) {
      const next = (): number => Math.min(from + Math.round(CHUNK * rate), last());
      await until(() => this.#isOver || this.#canPlay(from, next()));
      const to = next();
      if (this.#isOver || to <= from) break;
      const cleaned = recording.state(from, to) !== "missing";
      const excerpt = recording.excerpt(from, to);
      const mix = await mixer.call((api) => api.mix(excerpt, from, to));
      if (this.#isOver) return;
      if (at < this.#now + LEAST_DELAY * rate) at = Math.ceil(this.#now + START_DELAY * rate);
      [mix.original, mix.cleaned].forEach((samples, index) => this.#schedule(samples, this.#gains[index]!, at));
      this.#queue.push({ at, from, to, cleaned });
      playback.value = "playing";
      at += to - from;
      from = to;
      while (!this.#isOver && at - this.#now > AHEAD * rate) await sleep(CHUNK / 4);
    }
    while (!this.#isOver && at > this.#now) await sleep(CHUNK / 8);
  }

  #canPlay(from: number, to: number): boolean {
    if (listening.value === "original") return to <= this.recording.framesRead.value;
    const state = this.recording.state(from, to);
    // After a change of settings, playing goes on with the old sound until the new is ready.
    return state === "fresh" || (state === "outdated" && this.#queue.length > 0 && !this.recording.paused.value);
  }

  #schedule(samples: Float32Array, gain: GainNode, at: number): void {
    const { rate, channels } = this.#format;
    const buffer = this.#context.createBuffer(channels, samples.length / channels, rate);
    for (let channel = 0; channel < channels; channel++) {
      const plane = buffer.getChannelData(channel);
      for (let frame = 0; frame < plane.length; frame++) plane[frame] = samples[frame * channels + channel]!;
    }
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(gain);
    source.start(at / rate);
  }

  /** Moves the playhead. A timer does it, as animation frames stop in a hidden tab. */
  #follow(): void {
    const { viewport } = this.recording;
    const timer = setInterval(() => {
      if (this.#isOver) return clearInterval(timer);
      const now = this.#now;
      this.#queue = this.#queue.filter((chunk) => chunk.at + chunk.to - chunk.from > now);
      const [chunk] = this.#queue;
      if (!chunk) playback.value = "waiting";
      if (!chunk || chunk.at > now) return;
      const wasInView =
        viewport.position.value >= viewport.view.value.start && viewport.position.value <= viewport.view.value.end;
      viewport.position.value = (chunk.from + now - chunk.at) / this.#format.rate;
      // The view follows unless the user has scrolled away, or is too close for it to be read.
      if (wasInView && viewport.width > 1) viewport.reveal(viewport.position.value);
    }, 20);
  }
}

export function stop(): void {
  running.value?.end();
  running.value = undefined;
  playback.value = "stopped";
}

/** Plays the selection if there is one, and otherwise on from the playhead. */
export function play(recording: Recording): void {
  stop();
  const { position, selection } = recording.viewport;
  const { start, end } = selection.value ?? { start: 0, end: Infinity };
  const margin = end - start < CONTEXT ? CONTEXT : 0;
  const isOutside = position.value < start || position.value >= Math.min(end, recording.seconds.value) - LEAST_DELAY;
  if (margin || isOutside) position.value = Math.max(start - margin, 0);
  void playUntil(recording, start, end + margin);
}

async function playUntil(recording: Recording, rewind: number, end: number): Promise<void> {
  try {
    const run = (running.value = new Run(recording));
    playback.value = "waiting";
    await run.play(recording.viewport.position.value, end);
    if (running.value !== run) return;
    recording.viewport.position.value = rewind;
  } catch (error) {
    complain("The sound could not be played", error);
  }
  stop();
}

export function togglePlay(recording: Recording): void {
  if (running.value) stop();
  else play(recording);
}

export function seek(recording: Recording, time: number): void {
  recording.viewport.position.value = Math.min(Math.max(time, 0), recording.seconds.value);
  if (running.value) play(recording);
}

export function listenTo(signal: Signal): void {
  listening.value = signal;
  const run = running.value;
  if (run?.lacksCleaned && signal !== "original") play(run.recording);
  else run?.fadeTo(GAINS[signal]);
}

effect(() => {
  if (running.value && (running.value.recording !== current.value || page.value !== "files")) stop();
});
