// What the user has decided about a recording. Values never change, so undo is a list of them.

import { computed, signal } from "@preact/signals";
import { type Controls, withDefaults } from "../../../package/src/options.js";
import type { Regions, Span } from "../engine/types.js";
import type { SavedProfile } from "./profiles.js";

/** Changing any of these needs the sound to be cleaned again. */
export interface Settings extends Pick<Controls, "limit" | "keepBackground" | "removeMusic" | "sensitivity"> {
  profiles: readonly SavedProfile[];
}

export interface Edits extends Regions {
  settings: Settings;
}

export const USUAL_SETTINGS: Settings = {
  limit: null,
  keepBackground: false,
  removeMusic: false,
  sensitivity: 0.5,
  profiles: [],
};

export function controlsOf({ limit, keepBackground, removeMusic, sensitivity }: Settings): Controls {
  return withDefaults({ limit, keepBackground, removeMusic, sensitivity });
}

/** Equal for settings that give the same sound. */
export function keyOf(settings: Settings): string {
  return JSON.stringify([controlsOf(settings), settings.profiles.map((profile) => profile.id)]);
}

/** The spans in order, with those that overlap made one. */
export function merged<Item extends Span>(spans: readonly Item[]): Item[] {
  const result: Item[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start <= last.end) result[result.length - 1] = { ...last, end: Math.max(last.end, span.end) };
    else result.push(span);
  }
  return result;
}

/** What is left of the spans outside `cut`. */
export function without(spans: readonly Span[], cut: Span): Span[] {
  return spans
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, cut.start) },
      { start: Math.max(start, cut.end), end },
    ])
    .filter((span) => span.end > span.start);
}

/** The span that holds a time, among spans that are in order and apart. */
export function spanAt<Item extends Span>(spans: readonly Item[], time: number): Item | undefined {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle]!.end <= time) low = middle + 1;
    else high = middle;
  }
  const span = spans[low];
  return span && span.start <= time ? span : undefined;
}

export function isCleanedAt({ only, protect }: Regions, time: number): boolean {
  return !spanAt(protect, time) && (!only.length || !!spanAt(only, time));
}

export class History {
  readonly #state;
  readonly now = computed(() => this.#state.value.steps[this.#state.value.at]!);
  readonly canUndo = computed(() => this.#state.value.at > 0);
  readonly canRedo = computed(() => this.#state.value.at < this.#state.value.steps.length - 1);

  constructor(settings: Settings) {
    this.#state = signal<{ steps: Edits[]; at: number }>({ steps: [{ settings, only: [], protect: [] }], at: 0 });
  }

  change(change: Partial<Edits>): void {
    const { steps, at } = this.#state.value;
    this.#state.value = { steps: [...steps.slice(0, at + 1), { ...steps[at]!, ...change }], at: at + 1 };
  }

  undo(): void {
    if (this.canUndo.value) this.#state.value = { ...this.#state.value, at: this.#state.value.at - 1 };
  }

  redo(): void {
    if (this.canRedo.value) this.#state.value = { ...this.#state.value, at: this.#state.value.at + 1 };
  }
}
