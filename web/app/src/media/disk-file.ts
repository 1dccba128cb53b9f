import { StreamTarget, type StreamTargetChunk } from "mediabunny";
import { keep, type Shelf } from "../engine/scratch.js";

const CHUNK_BYTES = 4 << 20;

/** A file that is written to disk in any order, as muxers go back to fill in their headers. */
export class DiskFile {
  readonly target: StreamTarget;
  /** No two of these overlap. */
  #parts: { position: number; blob: Blob }[] = [];

  constructor(shelf: Shelf, name: string) {
    let count = 0;
    const write = async ({ position, data }: StreamTargetChunk): Promise<void> => {
      this.#overwrite(position, await keep(shelf, `${name} ${count++}`, data));
    };
    this.target = new StreamTarget(new WritableStream({ write }), { chunked: true, chunkSize: CHUNK_BYTES });
  }

  toBlob(type: string): Blob {
    let end = 0;
    const sorted = this.#parts.toSorted((a, b) => a.position - b.position);
    const blobs = sorted.flatMap(({ position, blob }) => {
      const gap = new Uint8Array(position - end);
      end = position + blob.size;
      return [gap, blob];
    });
    return new Blob(blobs, { type });
  }

  #overwrite(start: number, blob: Blob): void {
    const end = start + blob.size;
    this.#parts = this.#parts.flatMap((part) => {
      const { position } = part;
      if (position >= end || position + part.blob.size <= start) return [part];
      const before = { position, blob: part.blob.slice(0, Math.max(start - position, 0)) };
      const after = { position: end, blob: part.blob.slice(end - position) };
      return [before, after].filter((it) => it.blob.size);
    });
    this.#parts.push({ position: start, blob });
  }
}
