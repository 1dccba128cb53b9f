// Posts the microphone's raw and cleaned sound to the page, in blocks.

/// <reference types="audioworklet" />

import { TAP, TAP_FRAMES, type Tapped } from "./tap.js";

const empty = (): Tapped => ({ raw: new Float32Array(TAP_FRAMES), cleaned: new Float32Array(TAP_FRAMES) });

class Tap extends AudioWorkletProcessor {
  #block = empty();
  #filled = 0;

  process(inputs: Float32Array[][]): boolean {
    const [raw, cleaned] = inputs.map((input) => input[0]);
    if (!raw) return true;
    this.#block.raw.set(raw, this.#filled);
    if (cleaned) this.#block.cleaned.set(cleaned, this.#filled);
    this.#filled += raw.length;
    if (this.#filled === TAP_FRAMES) {
      this.port.postMessage(this.#block, [this.#block.raw.buffer, this.#block.cleaned.buffer]);
      this.#block = empty();
      this.#filled = 0;
    }
    return true;
  }
}

registerProcessor(TAP, Tap);
