import { eachBlock } from "./blocks.js";
import { sendSetup } from "./options.js";
import { type Options, prepare } from "./prepare.js";

/**
 * Cleans a whole interleaved clip into a new array of the same length, with no delay.
 *
 * It keeps its thread busy until it is done, so in a page, clean long clips in a worker.
 */
export async function clean(samples: Float32Array, options: Options): Promise<Float32Array<ArrayBuffer>> {
  const { native, setup } = await prepare(options, "studio");
  const { exports } = native;
  sendSetup(native, setup);
  const cleaner = native.check(exports.cleaner_new(setup.rate, setup.channels));
  try {
    const cleaned = new Float32Array(samples.length);
    let filled = 0;
    const take = (status: number): void => {
      const ready = native.samples(native.check(status));
      cleaned.set(ready, filled);
      filled += ready.length;
    };
    eachBlock(samples, setup.channels, (block) => {
      native.putSamples(block);
      take(exports.cleaner_process(cleaner));
    });
    take(exports.cleaner_finish(cleaner));
    return cleaned;
  } finally {
    exports.object_close(cleaner);
  }
}
