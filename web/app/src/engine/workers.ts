import type { MediaApi } from "../media/media.worker.js";
import type { CleanerApi } from "./cleaner.worker.js";
import { Helper } from "./helper.js";
import { beginVisit, type Shelf } from "./scratch.js";
import type { ViewerApi } from "./viewer.worker.js";

const newViewer = (): Helper<ViewerApi> =>
  new Helper(() => new Worker(new URL("./viewer.worker.ts", import.meta.url), { type: "module" }));

/** For pictures, labels and lessons. */
export const viewer = newViewer();
/** For the player alone, so that sound never waits for a picture. */
export const mixer = newViewer();

export const newCleaner = (): Helper<CleanerApi> =>
  new Helper(() => new Worker(new URL("./cleaner.worker.ts", import.meta.url), { type: "module" }));

export const newMediaWorker = (): Helper<MediaApi> =>
  new Helper(() => new Worker(new URL("../media/media.worker.ts", import.meta.url), { type: "module" }));

export const newShelf: () => Shelf = beginVisit();
