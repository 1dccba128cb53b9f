// The formats in which a file can be downloaded from this browser.

import {
  ADTS,
  AdtsOutputFormat,
  type AudioCodec,
  type AudioEncodingConfig,
  canEncodeAudio,
  FLAC,
  FlacOutputFormat,
  type InputAudioTrack,
  type InputFormat,
  MATROSKA,
  MkvOutputFormat,
  MovOutputFormat,
  MP3,
  Mp3OutputFormat,
  MP4,
  Mp4OutputFormat,
  MPEG_TS,
  MpegTsOutputFormat,
  OGG,
  OggOutputFormat,
  type OutputFormat,
  QTFF,
  Quality,
  WavOutputFormat,
  WEBM,
  WebMOutputFormat,
} from "mediabunny";
import type { Format } from "../engine/types.js";
import type { Opened } from "./input.js";

export interface Choice {
  /** `same` is the input's own container, with any picture. */
  kind: "wav" | "flac" | "same";
  label: string;
  extension: string;
  codec: AudioCodec;
  /** Bits in a sample, where the codec is lossless. */
  depth: Depth;
}

type Depth = 16 | 24 | 32;

const PCM = { 16: "pcm-s16", 24: "pcm-s24", 32: "pcm-f32" } as const;

const CONTAINERS = new Map<InputFormat, () => OutputFormat>([
  [MP4, () => new Mp4OutputFormat()],
  [QTFF, () => new MovOutputFormat()],
  [MATROSKA, () => new MkvOutputFormat()],
  [WEBM, () => new WebMOutputFormat()],
  [OGG, () => new OggOutputFormat()],
  [MP3, () => new Mp3OutputFormat()],
  [ADTS, () => new AdtsOutputFormat()],
  [MPEG_TS, () => new MpegTsOutputFormat()],
]);

/** What a video's sound becomes, in order, if the browser cannot encode its own codec. */
const STAND_INS: AudioCodec[] = ["aac", "opus", "flac", "pcm-s16"];
/** Few programs take the others in a MOV file. */
const QUICKTIME_STAND_INS: AudioCodec[] = ["aac", "pcm-s16"];

/** Beyond this many bytes of samples, a WAV file must be RF64. */
const MOST_WAV_BYTES = 4e9;

/** The choices, with the input's own format first where there is one. */
export async function listChoices(file: File, opened: Opened, format: Format): Promise<Choice[]> {
  const depth = await depthOf(opened.track);
  const wav: Choice = { kind: "wav", label: "WAV", extension: "wav", codec: PCM[depth], depth };
  const flac: Choice = { kind: "flac", label: "FLAC", extension: "flac", codec: "flac", depth };
  const lossless = (await canEncode("flac", format)) ? [wav, flac] : [wav];
  if ((await opened.input.getFormat()) === FLAC) lossless.reverse();
  const same = await ownFormat(file, opened, format, depth);
  return same ? [same, ...lossless] : lossless;
}

async function ownFormat(
  file: File,
  { input, track }: Opened,
  format: Format,
  depth: Depth,
): Promise<Choice | undefined> {
  const source = await input.getFormat();
  const container = CONTAINERS.get(source)?.();
  const own = await track.getCodec();
  if (!container || !own) return undefined;
  for (const other of await input.getTracks()) {
    const codec = await other.getCodec();
    if (other !== track && !(codec && container.getSupportedCodecs().includes(codec))) return undefined;
  }
  const video = await input.getPrimaryVideoTrack();
  const standIns = source === QTFF ? QUICKTIME_STAND_INS : STAND_INS;
  for (const codec of video ? [own, ...standIns] : [own]) {
    if (!container.getSupportedAudioCodecs().includes(codec) || !(await canEncode(codec, format))) continue;
    const extension = /\.(\w{2,4})$/.exec(file.name)?.[1]?.toLowerCase() ?? container.fileExtension.slice(1);
    const sound = codec === "opus" ? "Opus" : codec.replace(/-.*/, "").toUpperCase();
    const label = `${extension.toUpperCase()} ${video ? `video, ${sound} sound` : `(${sound})`}`;
    return { kind: "same", label, extension, codec, depth };
  }
  return undefined;
}

export function outputFormat(choice: Choice, source: InputFormat, samples: number): OutputFormat {
  if (choice.kind === "flac") return new FlacOutputFormat();
  if (choice.kind === "same") return CONTAINERS.get(source)!();
  return wavFormat((samples * choice.depth) / 8);
}

export function wavFormat(bytes: number): OutputFormat {
  return new WavOutputFormat({ large: bytes > MOST_WAV_BYTES });
}

export function encoding({ codec, depth }: Choice, channels: number): AudioEncodingConfig {
  if (codec === "flac") return { codec, transform: { sampleFormat: depth === 16 ? "s16" : "s32" } };
  return codec.startsWith("pcm") ? { codec } : { codec, quality: quality(channels) };
}

/** Generous, so that encoding a second time is not heard. Windows' AAC encoder takes both of the first two. */
function quality(channels: number): Quality {
  return new Quality({ bitrate: 64_000 * (channels + 1) });
}

function canEncode(codec: AudioCodec, { rate, channels }: Format): Promise<boolean> {
  return canEncodeAudio(codec, { sampleRate: rate, numberOfChannels: channels, quality: quality(channels) });
}

/** The least depth that holds a lossless input whole, and 16 bits for a lossy one. */
async function depthOf(track: InputAudioTrack): Promise<Depth> {
  const codec = (await track.getCodec()) ?? "";
  if (/^pcm-.(32|64)/.test(codec)) return 32;
  if (codec.startsWith("pcm-s24")) return 24;
  const header = (await track.getDecoderConfig())?.description;
  if (codec !== "flac" || !ArrayBuffer.isView(header)) return 16;
  // STREAMINFO starts at byte 8, and has the depth less one in its bits 103 to 107.
  const bits = ((new DataView(header.buffer, header.byteOffset).getUint16(20) >> 4) & 31) + 1;
  return bits > 16 ? 24 : 16;
}
