import { signal } from "@preact/signals";
import { keep } from "../engine/scratch.js";
import { newMediaWorker, newShelf } from "../engine/workers.js";

/** Blocks stored at a time: about three seconds. */
const BLOCKS_IN_A_PIECE = 64;

/** The raw microphone on its way to disk. It is cleaned as a file is, so every choice can be changed later. */
export class Take {
  readonly seconds = signal(0);
  readonly #rate: number;
  readonly #shelf = newShelf();
  readonly #pieces: Promise<Blob>[] = [];
  #blocks: Float32Array<ArrayBuffer>[] = [];

  constructor(rate: number) {
    this.#rate = rate;
  }

  add(block: Float32Array<ArrayBuffer>): void {
    this.seconds.value += block.length / this.#rate;
    if (this.#blocks.push(block) === BLOCKS_IN_A_PIECE) this.#store();
  }

  async toFile(): Promise<File> {
    if (this.#blocks.length) this.#store();
    const pieces = await Promise.all(this.#pieces);
    const worker = newMediaWorker();
    try {
      const wav = await worker.call((api) => api.wrapTake(this.#shelf, this.#rate, pieces));
      // Swedish writes dates in the international order.
      return new File([wav], `Take ${new Date().toLocaleString("sv").replaceAll(":", "-")}.wav`);
    } finally {
      worker.stop();
    }
  }

  #store(): void {
    const piece = new Blob(this.#blocks);
    this.#blocks = [];
    // If the disk is full, the piece stays in memory.
    this.#pieces.push(keep(this.#shelf, `raw ${this.#pieces.length}`, piece).catch(() => piece));
  }
}
