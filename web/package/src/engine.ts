// One of the module's streams. `Stream` and the worklet both run one.

import type { Native } from "./native.js";
import { type Controls, sendControls, sendSetup, type Setup } from "./options.js";

export class Engine {
  readonly latency: number;
  readonly #native: Native;
  #setup: Setup;
  #handle: number | undefined;

  constructor(native: Native, setup: Setup) {
    sendSetup(native, setup);
    this.#native = native;
    this.#setup = setup;
    this.#handle = native.check(native.exports.stream_new(setup.rate, setup.channels));
    this.latency = native.check(native.exports.stream_latency(this.#handle));
  }

  get setup(): Setup {
    return this.#setup;
  }

  get #open(): number {
    if (this.#handle === undefined) throw new Error("the stream is closed");
    return this.#handle;
  }

  /** Cleans an interleaved block, by default in place. */
  readonly process = (block: Float32Array, into = block): void => {
    const native = this.#native;
    native.putSamples(block);
    native.check(native.exports.stream_process(this.#open));
    into.set(native.samples(block.length));
  };

  setControls(controls: Controls): void {
    sendControls(this.#native, controls);
    this.#native.check(this.#native.exports.stream_set_controls(this.#open));
    this.#setup = { ...this.#setup, controls };
  }

  setProfiles(profiles: Uint8Array[]): void {
    const setup = { ...this.#setup, profiles };
    sendSetup(this.#native, setup);
    this.#native.check(this.#native.exports.stream_set_profiles(this.#open, setup.rate));
    this.#setup = setup;
  }

  reset(): void {
    this.#native.check(this.#native.exports.stream_reset(this.#open));
  }

  close(): void {
    if (this.#handle !== undefined) this.#native.exports.object_close(this.#handle);
    this.#handle = undefined;
  }
}
