import { proxy } from "comlink";
import { clear } from "../engine/scratch.js";
import { newMediaWorker } from "../engine/workers.js";
import type { Details, OriginalPiece } from "../media/decode.js";
import { clock } from "./clock.js";
import { explain } from "./notices.js";
import type { Recording } from "./recording.js";
import { until } from "./until.js";

/** The original and the cleaned sound as floats, and a download of 16 bits. */
const BYTES_A_SAMPLE = 4 + 4 + 2;

/** Decodes a recording's file into it, until it ends or the recording is closed. */
export async function read(recording: Recording): Promise<void> {
  recording.reading.value = "reading";
  const worker = newMediaWorker();
  void until(() => recording.closed.value).then(() => worker.stop());
  const onDetails = async (details: Details): Promise<void> => {
    await checkRoom(details);
    recording.details.value = details;
  };
  const onPiece = async (piece: OriginalPiece): Promise<void> => {
    recording.addOriginal(piece);
    await until(() => !recording.paused.value || recording.closed.value);
  };
  try {
    const fault = await worker.call((api) =>
      api.decode(recording.file, recording.shelf, proxy(onDetails), proxy(onPiece)),
    );
    if (fault) {
      const end = clock(recording.framesRead.value / recording.layout.rate);
      recording.warning.value = `This file could be read only as far as ${end}, because ${fault}. The download will end there.`;
    }
  } catch (error) {
    recording.failure.value = explain(`“${recording.file.name}” could not be opened`, error);
    void clear(recording.shelf);
  } finally {
    worker.stop();
    recording.reading.value = "done";
  }
}

async function checkRoom({ seconds, layout }: Details): Promise<void> {
  const { quota = Infinity, usage = 0 } = await navigator.storage.estimate();
  const needed = seconds * layout.rate * layout.channels * BYTES_A_SAMPLE;
  if (needed <= quota - usage) return;
  const [want, have] = [needed, quota - usage].map((bytes) => (bytes / 1e9).toFixed(1));
  throw new Error(
    `it needs ${want} GB of working space on disk, and the browser allows ${have} GB. ` +
      "Close other files here, leave private browsing, or use the declack command",
  );
}
