import { eachBlock } from "./blocks.js";
import { addControls, latestOnly } from "./controlled.js";
import { Engine } from "./engine.js";
import type { Controls, Link, Output } from "./options.js";
import { type Options, prepare } from "./prepare.js";
import { profileBytes, type Taught } from "./profile.js";

const forgotten = /* @__PURE__ */ new FinalizationRegistry<Engine>((engine) => engine.close());

/** Cleans audio block by block, `latency` frames late. The controls change without a click. */
export class Stream implements Controls {
  declare limit: number | null;
  declare keepBackground: boolean;
  declare removeMusic: boolean;
  declare sensitivity: number;
  declare link: Link;
  declare output: Output;

  readonly rate: number;
  readonly channels: number;
  /** The fixed delay, in frames. */
  readonly latency: number;
  /** Fades over to other profiles, or with `null` to none, about a second from now. */
  readonly setProfile: (profile: Taught) => Promise<void>;
  readonly #engine: Engine;

  private constructor(engine: Engine) {
    this.#engine = engine;
    this.rate = engine.setup.rate;
    this.channels = engine.setup.channels;
    this.latency = engine.latency;
    this.setProfile = latestOnly(profileBytes, (profiles) => engine.setProfiles(profiles));
    addControls(this, engine.setup.controls, (controls) => engine.setControls(controls));
    forgotten.register(this, engine);
  }

  static async create(options: Options): Promise<Stream> {
    const { native, setup } = await prepare(options, "neural");
    return new Stream(new Engine(native, setup));
  }

  /** Cleans an interleaved block of any length in place, and returns it. */
  process<Block extends Float32Array>(block: Block): Block {
    eachBlock(block, this.channels, this.#engine.process);
    return block;
  }

  /** Returns the last `latency` frames, and resets the stream. */
  flush(): Float32Array<ArrayBuffer> {
    const rest = this.process(new Float32Array(this.latency * this.channels));
    this.reset();
    return rest;
  }

  /** Forgets the audio so far, as before an unrelated recording. */
  reset(): void {
    this.#engine.reset();
  }

  /** Frees the stream's memory now, and not when it is collected. */
  close(): void {
    this.#engine.close();
  }
}
