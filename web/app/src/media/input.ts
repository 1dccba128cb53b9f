import {
  ADTS,
  BlobSource,
  FLAC,
  Input,
  type InputAudioTrack,
  MATROSKA,
  MP3,
  MP4,
  MPEG_TS,
  OGG,
  QTFF,
  WAVE,
  WEBM,
} from "mediabunny";

/** Playlists are left out, as they name other addresses. */
const FORMATS = [MP4, QTFF, MATROSKA, WEBM, WAVE, OGG, FLAC, MP3, ADTS, MPEG_TS];

export const NO_SOUND =
  "no sound was found in it. If it should have some, save it again from an editor, as WAV or FLAC";

export interface Opened {
  input: Input;
  /** The one that is cleaned. */
  track: InputAudioTrack;
}

export async function openInput(file: File): Promise<Opened> {
  if (!file.size) throw new Error("it is empty. Choose another file");
  const input = new Input({ source: new BlobSource(file), formats: FORMATS });
  if (!(await input.canRead())) {
    throw new Error("it is not a kind of sound or video that this page reads. Save it as WAV, FLAC, MP3 or MP4");
  }
  const track = await input.getPrimaryAudioTrack().catch((cause: Error) => {
    throw new Error(`it is damaged or unusual (${cause.message}). Save it again as WAV or FLAC`, { cause });
  });
  if (!track) throw new Error(NO_SOUND);
  return { input, track };
}
