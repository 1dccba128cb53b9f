// Decodes a file once, from start to end, into pieces on disk.
//
// Seeking in the file itself would not give the same samples each time: many containers round their
// timestamps, and many codecs carry state.

import { ADTS, type AudioSample, AudioSampleSink, MP3, WAVE } from "mediabunny";
import { Editor } from "../engine/editor.js";
import { type Gathered, Gatherer, overview } from "../engine/pieces.js";
import { keep, type Shelf } from "../engine/scratch.js";
import type { Layout } from "../engine/layout.js";
import type { Format } from "../engine/types.js";
import { type Choice, listChoices } from "./choices.js";
import { NO_SOUND, type Opened, openInput } from "./input.js";

export interface Details {
  layout: Layout;
  /** As the file says or suggests. The true length is known once it is decoded. */
  seconds: number;
  /** When the sound starts on the file's own clock, in seconds. */
  origin: number;
  hasVideo: boolean;
  otherSoundTracks: number;
  choices: Choice[];
}

export interface OriginalPiece {
  samples: Blob;
  overview: Uint8Array;
}

const MOST_CHANNELS = 8;
const MOST_HOURS = 12;
/** Pieces that may be waiting for the disk, so that decoding need not. */
const MOST_ON_THEIR_WAY = 12;
/** A longer jump in the timestamps, in seconds, is filled with silence, so that the picture stays in step. */
const LEAST_GAP = 0.05;
/** A file that ends more than this many seconds before its header says was cut short. */
const MOST_SHORTFALL = 1;
/** More than this beside the sound in a WAV file is unlikely to be tags. */
const MOST_TAG_BYTES = 250_000;
/** Editors also store an overview of the waveform, which grows with it. */
const TAG_SHARE = 0.02;
/** No codec pads its end with more frames than this. */
const MOST_PADDING = 4096;

/** Returns why the file ended early, if it did. `onPiece` may take its time, which pauses decoding. */
export async function decode(
  file: File,
  shelf: Shelf,
  onDetails: (details: Details) => Promise<void>,
  onPiece: (piece: OriginalPiece) => Promise<void>,
): Promise<string | undefined> {
  const [opened, editor] = await Promise.all([openInput(file), Editor.load()]);
  const { track } = opened;
  if (!(await track.canDecode())) {
    const codec = (await track.getCodec())?.toUpperCase() ?? "this kind of";
    throw new Error(`this browser cannot decode ${codec} sound. Save it as WAV, or try another browser`);
  }
  const blocks = new AudioSampleSink(track).samples();
  let block = (await blocks.next().catch(undecodable)).value;
  if (!block) throw new Error(NO_SOUND);
  const details = await describe(file, opened, block, editor);
  await onDetails(details);

  const { layout, origin } = details;
  const { rate, channels } = layout;
  const gatherer = new Gatherer(layout, 0);
  let frames = 0;
  /** For each piece on its way, when it has been handed over. They are stored together and handed over in order. */
  const handovers: Promise<void>[] = [];
  const store = async (whole: Gathered[]): Promise<void> => {
    for (const piece of whole) {
      const ready = Promise.all([keep(shelf, `original ${piece.index}`, piece.samples), handovers.at(-1)]);
      const picture = overview(editor, layout, piece);
      handovers.push(ready.then(([samples]) => onPiece({ samples, overview: picture })));
      if (handovers.length > MOST_ON_THEIR_WAY) await handovers.shift();
    }
  };
  const add = (samples: Float32Array): Promise<void> => {
    frames += samples.length / channels;
    return store(gatherer.add(samples));
  };

  let fault: string | undefined;
  while (block) {
    const start = Math.round((block.timestamp - origin) * rate);
    if (block.sampleRate !== rate || block.numberOfChannels !== channels) {
      fault = "its sample rate or channels change there";
    } else if (start > MOST_HOURS * 3600 * rate) {
      fault = `it goes on past ${MOST_HOURS} hours`;
    }
    if (fault) break;
    if (start - frames > LEAST_GAP * rate) {
      while (frames < start) await add(new Float32Array(Math.min(start - frames, rate) * channels));
    }
    // What comes before the origin only primes the decoder.
    await add(interleaved(block).subarray(frames ? 0 : Math.max(-start, 0) * channels));
    try {
      block = (await blocks.next()).value;
    } catch {
      fault = "it is damaged there";
      break;
    }
  }

  const excess = fault ? 0 : frames - Math.round(((await track.computeDuration()) - origin) * rate);
  const padding = excess > 0 && excess <= MOST_PADDING ? excess : 0;
  await store(gatherer.rest(padding * channels));
  await Promise.all(handovers);
  if (frames <= padding) throw new Error(NO_SOUND);
  return fault ?? (await checkLength(file, opened, frames / rate, details.seconds));
}

/** Says why, if a file that decoded without a fault should have given more sound. */
async function checkLength(
  file: File,
  { input, track }: Opened,
  seconds: number,
  stated: number,
): Promise<string | undefined> {
  const format = await input.getFormat();
  if (format === WAVE) {
    // A recorder that crashes leaves the length that it last wrote.
    const bytes = (seconds * (await track.computePacketStats(1)).averageBitrate) / 8;
    const { images = [] } = await input.getMetadataTags();
    const pictures = images.reduce((sum, image) => sum + image.data.length, 0);
    if (file.size - bytes - pictures > MOST_TAG_BYTES + TAG_SHARE * bytes)
      return "its header says that it ends there, though the file goes on";
  }
  const isEstimate = format === MP3 || format === ADTS;
  return !isEstimate && seconds < stated - MOST_SHORTFALL ? "it is cut short" : undefined;
}

function undecodable(cause: Error): never {
  throw new Error(`its sound could not be decoded (${cause.message}). Save it again as WAV or FLAC`, { cause });
}

/** The format is that of the first decoded block, as headers can be wrong about it. */
async function describe(file: File, opened: Opened, first: AudioSample, editor: Editor): Promise<Details> {
  const { input, track } = opened;
  const format: Format = { rate: first.sampleRate, channels: first.numberOfChannels };
  if (format.channels > MOST_CHANNELS) {
    throw new Error(
      `it has ${format.channels} channels, and this page takes ${MOST_CHANNELS}. Use the declack command`,
    );
  }
  const layout = editor.layout(format);
  const origin = Math.max(first.timestamp, 0);
  const seconds = ((await track.getDurationFromMetadata()) ?? (await track.computeDuration())) - origin;
  if (seconds > MOST_HOURS * 3600) {
    throw new Error(`it is longer than ${MOST_HOURS} hours. Split it, or use the declack command`);
  }
  return {
    layout,
    seconds,
    origin,
    hasVideo: (await input.getVideoTracks()).length > 0,
    otherSoundTracks: (await input.getAudioTracks()).length - 1,
    choices: await listChoices(file, opened, format),
  };
}

function interleaved(block: AudioSample): Float32Array {
  const samples = new Float32Array(block.numberOfFrames * block.numberOfChannels);
  block.copyTo(samples, { planeIndex: 0, format: "f32" });
  block.close();
  return samples;
}
