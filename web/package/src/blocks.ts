/** Frames passed to the module at a time, so that its memory does not grow with a recording. */
const BLOCK_FRAMES = 16384;

export function checkSamples(samples: Float32Array, channels: number): void {
  // Not `instanceof`, which fails for an array from another frame or a test runner's sandbox.
  if ((samples as Partial<Float32Array> | undefined)?.[Symbol.toStringTag] !== "Float32Array") {
    throw new TypeError("samples must be a Float32Array");
  }
  if (samples.length % channels) {
    throw new RangeError(`a block of ${samples.length} samples does not divide into ${channels} channels`);
  }
}

/** Calls `use` with views of interleaved samples, in order. */
export function eachBlock(samples: Float32Array, channels: number, use: (block: Float32Array) => void): void {
  checkSamples(samples, channels);
  const size = BLOCK_FRAMES * channels;
  if (samples.length <= size) use(samples);
  else for (let at = 0; at < samples.length; at += size) use(samples.subarray(at, at + size));
}
