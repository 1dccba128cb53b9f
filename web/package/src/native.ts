// An instance of the WebAssembly module. It runs in audio worklets too, so it uses no web API.

type Status = number;
type Flag = 0 | 1;

/** The functions of crates/declack-wasm. A negative status is an error. */
export interface Exports {
  memory: WebAssembly.Memory;
  samples_resize(length: number): number;
  bytes_resize(length: number): number;
  message_address(): number;
  message_len(): number;
  object_close(handle: number): void;
  config_begin(): Status;
  config_add_profile(): Status;
  config_controls(
    limit: number,
    keepBackground: Flag,
    removeMusic: Flag,
    sensitivity: number,
    link: number,
    output: number,
  ): Status;
  stream_new(rate: number, channels: number): Status;
  stream_latency(stream: number): Status;
  stream_process(stream: number): Status;
  stream_set_controls(stream: number): Status;
  stream_set_profiles(stream: number, rate: number): Status;
  stream_reset(stream: number): Status;
  cleaner_new(rate: number, channels: number): Status;
  cleaner_process(cleaner: number): Status;
  cleaner_finish(cleaner: number): Status;
  profile_summary(): Status;
  lesson_new(inPauses: Flag): Status;
  lesson_begin(lesson: number, rate: number, channels: number): Status;
  lesson_push(lesson: number): Status;
  lesson_finish(lesson: number): Status;
}

export class Native<Functions extends Exports = Exports> {
  readonly exports: Functions;
  #samples = new Float32Array(0);

  constructor(instance: WebAssembly.Instance) {
    this.exports = instance.exports as unknown as Functions;
  }

  /** Sets the length of the module's samples and shows them, until the next call into it. */
  samples(length: number): Float32Array<ArrayBuffer> {
    const address = this.exports.samples_resize(length) >>> 0;
    // The view is kept, so that the audio thread makes no garbage. It empties when memory grows.
    if (this.#samples.byteOffset !== address || this.#samples.length !== length) {
      this.#samples = new Float32Array(this.exports.memory.buffer, address, length);
    }
    return this.#samples;
  }

  /** Like `samples`, for the module's bytes. */
  bytes(length: number): Uint8Array<ArrayBuffer> {
    const address = this.exports.bytes_resize(length) >>> 0;
    return new Uint8Array(this.exports.memory.buffer, address, length);
  }

  putSamples(samples: Float32Array): void {
    this.samples(samples.length).set(samples);
  }

  putBytes(bytes: Uint8Array): void {
    this.bytes(bytes.length).set(bytes);
  }

  /** Returns a status that is not an error, and throws one that is. */
  check(status: Status, Kind: new (message: string) => Error = RangeError): number {
    if (status >= 0) return status;
    const { exports } = this;
    const units = new Uint16Array(exports.memory.buffer, exports.message_address() >>> 0, exports.message_len());
    throw new Kind(Array.from(units, (unit) => String.fromCharCode(unit)).join(""));
  }
}
