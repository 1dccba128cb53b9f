// Learning, storing and loading taught noises.

import { eachBlock } from "./blocks.js";
import { load, nodeFiles, read } from "./load.js";
import type { Native } from "./native.js";
import { type Format, wholeNumber } from "./options.js";

/** The recording is silent, has too few hits, or is mostly speech. */
export class LearnError extends Error {
  override name = "LearnError";
}

/** The data is not a profile that this version reads. */
export class ProfileError extends Error {
  override name = "ProfileError";
}

/** The content of a `.declack` file, or where to find one: an address, or in Node a path. */
export type ProfileSource = Uint8Array | ArrayBuffer | Blob | string | URL;

/** One profile or several, all of whose noises are removed. */
export type Taught = Profile | ProfileSource | readonly (Profile | ProfileSource)[] | null | undefined;

/** More than any profile holds, and enough for the module to say that a file is too large. */
const MOST_BYTES = 2_000_000;

/** A taught noise, from `learn` or `Profile.load`. It never changes. */
export class Profile {
  /** How many hits the profile keeps. */
  readonly hits: number;
  /** The length of the lesson. */
  readonly lessonSeconds: number;
  /** The highest frequency that the lesson could hold. */
  readonly bandwidthHz: number;
  readonly #bytes: Uint8Array;

  private constructor(native: Native, bytes: Uint8Array) {
    // A copy, which `slice` would not make of Node's Buffer.
    this.#bytes = new Uint8Array(bytes.subarray(0, MOST_BYTES));
    native.putBytes(this.#bytes);
    const count = native.check(native.exports.profile_summary(), ProfileError);
    const [hits = 0, lessonSeconds = 0, bandwidthHz = 0] = native.samples(count);
    this.hits = hits;
    this.lessonSeconds = lessonSeconds;
    this.bandwidthHz = bandwidthHz;
  }

  /** Reads a `.declack` file. */
  static async load(source: ProfileSource): Promise<Profile> {
    const [{ native }, bytes] = await Promise.all([load("neural"), bytesOf(source)]);
    try {
      return new Profile(native, bytes);
    } catch (error) {
      const name = isAddress(source) ? String(source) : (source as Partial<File>).name;
      if (name && error instanceof ProfileError) throw new ProfileError(`${name}: ${error.message}`);
      throw error;
    }
  }

  /** The content of a `.declack` file, to download, store or post to a worker. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.slice();
  }

  /** In Node, writes a `.declack` file, replacing any that is there. */
  async save(path: string | URL): Promise<void> {
    const files = nodeFiles();
    if (!files) throw new Error("only Node can save to a path; in a browser, store or download toBytes()");
    await files.writeFile(path, this.#bytes);
  }
}

function isAddress(source: ProfileSource): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

async function bytesOf(source: ProfileSource): Promise<Uint8Array> {
  if (isAddress(source)) return read(source);
  if (source instanceof Blob) return new Uint8Array(await source.slice(0, MOST_BYTES).arrayBuffer());
  return ArrayBuffer.isView(source) ? source : new Uint8Array(source);
}

/** The checked bytes of each profile. */
export async function profileBytes(taught: Taught): Promise<Uint8Array[]> {
  const profiles = [taught ?? []].flat().map(async (it) => (it instanceof Profile ? it : Profile.load(it)));
  return (await Promise.all(profiles)).map((profile) => profile.toBytes());
}

export interface LearnOptions extends Format {
  /** The recording may hold speech, and the noise is taken from its pauses. */
  find?: boolean;
}

/** Learns a noise from about ten seconds of it, or from a list of recordings in one format. */
export async function learn(
  samples: Float32Array | readonly Float32Array[],
  { rate, channels = 1, find = false }: LearnOptions,
): Promise<Profile> {
  const { native } = await load("neural");
  const { exports } = native;
  const lesson = native.check(exports.lesson_new(find ? 1 : 0));
  try {
    for (const recording of [samples].flat()) {
      native.check(exports.lesson_begin(lesson, wholeNumber("rate", rate), wholeNumber("channels", channels)));
      eachBlock(recording, channels, (block) => {
        native.putSamples(block);
        native.check(exports.lesson_push(lesson));
      });
    }
    return await Profile.load(native.bytes(native.check(exports.lesson_finish(lesson), LearnError)).slice());
  } finally {
    exports.object_close(lesson);
  }
}
