import { type ReadonlySignal, signal, computed } from "@preact/signals";
import type { Span } from "../engine/types.js";

/** The closest zoom, in seconds across the view: less than one keystroke. */
const LEAST_WIDTH = 0.02;

export const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** Where the user is in a recording: what is in view, what is selected, and the playhead. */
export class Viewport {
  readonly selection = signal<Span | undefined>(undefined);
  /** In seconds. */
  readonly position = signal(0);
  readonly view: ReadonlySignal<Span>;
  readonly #seconds: ReadonlySignal<number>;
  /** Absent while the whole recording is in view, however long it turns out to be. */
  readonly #zoomed = signal<Span | undefined>(undefined);
  readonly isZoomed = computed(() => !!this.#zoomed.value);

  constructor(seconds: ReadonlySignal<number>) {
    this.#seconds = seconds;
    this.view = computed(() => this.#zoomed.value ?? { start: 0, end: Math.max(seconds.value, LEAST_WIDTH) });
  }

  get width(): number {
    return this.view.value.end - this.view.value.start;
  }

  show(start: number, width: number): void {
    const seconds = this.#seconds.value;
    width = Math.max(width, LEAST_WIDTH);
    start = clamp(start, 0, seconds - width);
    this.#zoomed.value = width < seconds ? { start, end: start + width } : undefined;
  }

  showAll(): void {
    this.#zoomed.value = undefined;
  }

  /** Zooms in for a factor above 1, keeping `anchor` still, or else centring the selection or playhead. */
  zoom(factor: number, anchor?: number): void {
    const width = Math.max(this.width / factor, LEAST_WIDTH);
    if (anchor !== undefined) {
      this.show(anchor - ((anchor - this.view.value.start) * width) / this.width, width);
      return;
    }
    const selection = this.selection.value;
    this.show((selection ? (selection.start + selection.end) / 2 : this.position.value) - width / 2, width);
  }

  /** Scrolls, if need be, until a time is in view. */
  reveal(time: number): void {
    const { start, end } = this.view.value;
    if (time < start || time > end) this.show(time - this.width / 10, this.width);
  }

  /** Selects between two times, in either order. */
  select(from: number, to: number): void {
    const [start, end] = [Math.min(from, to), Math.max(from, to)].map((it) => clamp(it, 0, this.#seconds.value));
    this.selection.value = end! > start! ? { start: start!, end: end! } : undefined;
  }
}
