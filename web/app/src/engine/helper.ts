import { type Remote, wrap } from "comlink";

/** A worker whose calls fail, and do not hang, if it crashes or is stopped. */
export class Helper<Api> {
  readonly #spawn: () => Worker;
  readonly #waiting = new Set<(error: Error) => void>();
  #running: { worker: Worker; api: Remote<Api> } | undefined;

  constructor(spawn: () => Worker) {
    this.#spawn = spawn;
  }

  /** Starts the worker if it is not running. */
  call<Result>(use: (api: Remote<Api>) => Promise<Result>): Promise<Result> {
    const { api } = (this.#running ??= this.#start());
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      use(api)
        .then(resolve, (error: Error) => {
          // After a trap, the module's state cannot be trusted.
          if (error.name === "RuntimeError") this.stop(error);
          reject(error);
        })
        .finally(() => this.#waiting.delete(reject));
    });
  }

  stop(reason: Error = new DOMException("Cancelled", "AbortError")): void {
    this.#running?.worker.terminate();
    this.#running = undefined;
    for (const reject of this.#waiting) reject(reason);
    this.#waiting.clear();
  }

  #start(): { worker: Worker; api: Remote<Api> } {
    const worker = this.#spawn();
    worker.addEventListener("error", (event) => {
      this.stop(new Error(event.message || "a part of this page could not be loaded; check the connection"));
    });
    return { worker, api: wrap<Api>(worker) };
  }
}
