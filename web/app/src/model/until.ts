import { effect } from "@preact/signals";

/** Resolves once a condition on signals holds. */
export async function until(condition: () => boolean): Promise<void> {
  let dispose: (() => void) | undefined;
  await new Promise<void>((resolve) => {
    dispose = effect(() => {
      if (condition()) resolve();
    });
  });
  dispose?.();
}

export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
