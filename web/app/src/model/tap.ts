export const TAP = "tap";
/** Frames in a block: a whole number of the audio thread's 128. */
export const TAP_FRAMES = 2048;

export interface Tapped {
  raw: Float32Array<ArrayBuffer>;
  cleaned: Float32Array<ArrayBuffer>;
}
