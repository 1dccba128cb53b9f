// Writes the cleaned sound into a file, beside copies of the input's other tracks.

import { AudioSample, AudioSampleSource, Conversion, type ConversionOptions, Output } from "mediabunny";
import { Editor } from "../engine/editor.js";
import { type Layout, pieceStart } from "../engine/layout.js";
import { framesIn, mix, readSamples } from "../engine/pieces.js";
import type { Shelf } from "../engine/scratch.js";
import type { Format, Piece, Regions } from "../engine/types.js";
import { type Choice, encoding, outputFormat, wavFormat } from "./choices.js";
import { DiskFile } from "./disk-file.js";
import { openInput } from "./input.js";

export interface Order {
  file: File;
  shelf: Shelf;
  choice: Choice;
  layout: Layout;
  regions: Regions;
  pieces: number;
  /** When the sound starts on the file's clock. */
  origin: number;
}

/** Pieces are asked for one by one, as posting thousands at once would stall the page. */
export async function encode(order: Order, getPiece: (index: number) => Piece | Promise<Piece>): Promise<Blob> {
  const { choice, layout, regions, pieces } = order;
  const { rate, channels } = layout;
  const [{ input, track }, editor] = await Promise.all([openInput(order.file), Editor.load()]);
  const written = new DiskFile(order.shelf, "download");
  const format = outputFormat(choice, await input.getFormat(), pieceStart(layout, pieces) * channels);
  const output = new Output({ format, target: written.target });

  const copies: Conversion[] = [];
  const fileStart = Math.max(await input.getFirstTimestamp(), 0);
  const copy = async (tracks: Pick<ConversionOptions, "video" | "audio">): Promise<void> => {
    if (choice.kind !== "same") return;
    const options = { input, output, composable: true, showWarnings: false, trim: { start: fileStart } };
    const conversion = await Conversion.init({ ...options, ...tracks, copy: { mode: "forced" } });
    const lost = conversion.discardedTracks.find(({ reason }) => reason !== "discarded_by_user");
    if (lost)
      throw new Error(
        `one of its ${lost.track.type} tracks cannot be copied. Download WAV, or use the declack command`,
      );
    copies.push(conversion);
  };
  const sound = new AudioSampleSource(encoding(choice, channels));
  await copy({ audio: { discard: true } });
  output.addAudioTrack(sound, {
    name: (await track.getName()) ?? undefined,
    languageCode: await track.getLanguageCode(),
    disposition: await track.getDisposition(),
  });
  await copy({ video: { discard: true }, audio: (other) => ({ discard: other === track }) });
  // Raw tags belong to their own container, and some describe the old encoding.
  output.setMetadataTags({ ...(await input.getMetadataTags()), raw: undefined });
  await output.start();

  const start = copies.some((it) => it.utilizedTracks.length) ? Math.max(order.origin - fileStart, 0) : 0;
  for (let index = 0; index < pieces; index++) {
    const piece = await getPiece(index);
    const from = pieceStart(layout, index);
    const to = from + framesIn(piece.original, channels);
    const { cleaned } = await mix(editor, { ...layout, regions, first: index, pieces: [piece] }, from, to);
    // The tracks advance together, or the muxer would hold one of them in memory.
    const until = index === pieces - 1 ? Infinity : start + to / rate;
    await Promise.all([add(sound, layout, cleaned, start + from / rate), ...copies.map((it) => it.execute({ until }))]);
  }
  await output.finalize();
  return written.toBlob(format.mimeType);
}

/** A WAV file of mono pieces from the microphone. */
export async function wrapTake(shelf: Shelf, rate: number, pieces: Blob[]): Promise<Blob> {
  const written = new DiskFile(shelf, "take");
  const format = wavFormat(pieces.reduce((bytes, piece) => bytes + piece.size, 0));
  const output = new Output({ format, target: written.target });
  const sound = new AudioSampleSource({ codec: "pcm-s24" });
  output.addAudioTrack(sound);
  await output.start();
  let frames = 0;
  for (const piece of pieces) {
    await add(sound, { rate, channels: 1 }, await readSamples(piece), frames / rate);
    frames += framesIn(piece, 1);
  }
  await output.finalize();
  return written.toBlob(format.mimeType);
}

async function add(sound: AudioSampleSource, format: Format, data: Float32Array, timestamp: number): Promise<void> {
  const block = new AudioSample({
    data,
    format: "f32",
    sampleRate: format.rate,
    numberOfChannels: format.channels,
    timestamp,
  });
  await sound.add(block);
  block.close();
}
