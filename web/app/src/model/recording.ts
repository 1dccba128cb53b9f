// One open file: its sound as decoded and cleaned so far, and the user's edits.

import { batch, computed, signal } from "@preact/signals";
import type { CleanedPiece, Job, StretchEnd } from "../engine/cleaner.worker.js";
import { type Layout, pieceAt, pieceStart, stretchAt, stretchStart } from "../engine/layout.js";
import { framesIn } from "../engine/pieces.js";
import type { Shelf } from "../engine/scratch.js";
import type { Excerpt, Hit } from "../engine/types.js";
import { newShelf } from "../engine/workers.js";
import type { Details, OriginalPiece } from "../media/decode.js";
import { controlsOf, type Edits, History, keyOf, merged, type Settings } from "./edits.js";
import { Viewport } from "./viewport.js";

/** Results carry the key of their settings. Outdated ones are shown until they are replaced. */
type Keyed<Result> = Result & { key: string };

export type Source = "file" | "sample" | "take";

export class Recording {
  readonly file: File;
  readonly source: Source;
  readonly shelf: Shelf = newShelf();
  readonly history: History;

  readonly details = signal<Details | undefined>(undefined);
  readonly reading = signal<"waiting" | "reading" | "done">("waiting");
  /** Why it cannot be used at all. */
  readonly failure = signal<string | undefined>(undefined);
  /** What is wrong with a file that can still be used. */
  readonly warning = signal<string | undefined>(undefined);
  readonly paused = signal(false);
  readonly closed = signal(false);
  /** The edits of the latest download. */
  readonly saved = signal<Edits | undefined>(undefined);

  readonly original: OriginalPiece[] = [];
  readonly cleaned: (Keyed<CleanedPiece> | undefined)[] = [];
  readonly #ends = signal<readonly (Keyed<StretchEnd> | undefined)[]>([]);
  readonly framesRead = signal(0);
  /** Rises whenever a piece is cleaned. */
  readonly revision = signal(0);

  readonly key = computed(() => keyOf(this.history.now.value.settings));

  readonly frames = computed(() => {
    const details = this.details.value;
    if (!details || this.reading.value === "done") return this.framesRead.value;
    return Math.max(Math.round(details.seconds * details.layout.rate), this.framesRead.value);
  });
  readonly seconds = computed(() => this.frames.value / (this.details.value?.layout.rate ?? 1));
  readonly viewport = new Viewport(this.seconds);

  readonly stretches = computed(() => this.frames.value && stretchAt(this.layout, this.frames.value - 1) + 1);
  readonly hits = computed<readonly Hit[]>(() => merged(this.#ends.value.flatMap((end) => end?.hits ?? [])));

  /** The share that is cleaned with the present settings. */
  readonly progress = computed(() => {
    void this.revision.value;
    const key = this.key.value;
    const fresh = this.cleaned.reduce((count, piece) => count + (piece?.key === key ? 1 : 0), 0);
    return fresh && fresh / (pieceAt(this.layout, this.frames.value - 1) + 1);
  });

  readonly finished = computed(() => {
    if (this.reading.value !== "done" || this.failure.value) return false;
    return Array.from({ length: this.stretches.value }).every((_, stretch) => this.isStretchDone(stretch));
  });

  readonly unsaved = computed(() => {
    if (this.failure.value || this.saved.value === this.history.now.value) return false;
    return this.source !== "sample" || this.history.canUndo.value;
  });

  constructor(file: File, source: Source, settings: Settings) {
    this.file = file;
    this.source = source;
    this.history = new History(settings);
  }

  /** Only for a recording whose details are known. */
  get layout(): Layout {
    return this.details.value!.layout;
  }

  /** The file's name without its extension. */
  get stem(): string {
    return this.file.name.replace(/(?<=.)\.\w{1,5}$/, "");
  }

  addOriginal(piece: OriginalPiece): void {
    this.original.push(piece);
    this.framesRead.value += framesIn(piece.samples, this.layout.channels);
  }

  addCleaned(job: Job, index: number, piece: CleanedPiece, key: string): void {
    batch(() => {
      this.cleaned[index] = { ...piece, key };
      // A stretch that is partly overwritten is no longer done, should its settings come back.
      const end = this.#ends.value[job.stretch];
      if (end && end.key !== key) this.endStretch(job.stretch, end, "");
      this.revision.value++;
    });
  }

  endStretch(stretch: number, end: StretchEnd, key: string): void {
    const ends = [...this.#ends.value];
    ends[stretch] = { ...end, key };
    this.#ends.value = ends;
  }

  isStretchDone(stretch: number): boolean {
    return this.#ends.value[stretch]?.key === this.key.value;
  }

  /** What a cleaner needs for a stretch, once all of its input has been read. */
  job(stretch: number): Job | undefined {
    const { layout } = this;
    const wanted = stretchStart(layout, stretch + 1) + layout.after;
    if (wanted > this.framesRead.value && this.reading.value !== "done") return undefined;
    const input = { from: stretch * layout.stretchFrames, to: Math.min(wanted, this.framesRead.value) };
    const { settings } = this.history.now.value;
    const { rate, channels } = layout;
    const profiles = settings.profiles.map((profile) => profile.bytes);
    return {
      shelf: this.shelf,
      layout,
      key: `${rate} ${channels} ${this.key.value}`,
      setup: { rate, channels, method: "studio", profiles, controls: controlsOf(settings) },
      stretch,
      input,
      pieces: this.piecesIn(input.from, input.to).map((index) => this.original[index]!.samples),
    };
  }

  /** The indices of the pieces that have been read and hold any of these frames. */
  piecesIn(from: number, to: number): number[] {
    const first = pieceAt(this.layout, from);
    const end = Math.min(pieceAt(this.layout, to - 1) + 1, this.original.length);
    return Array.from({ length: end - first }, (_, offset) => first + offset);
  }

  /** How well these frames are cleaned: with the present settings, with earlier ones, or not all. */
  state(from: number, to: number): "fresh" | "outdated" | "missing" {
    void this.revision.value;
    const pieces = this.piecesIn(from, to).map((index) => this.cleaned[index]);
    if (to > this.framesRead.value || pieces.includes(undefined)) return "missing";
    return pieces.every((piece) => piece?.key === this.key.value) ? "fresh" : "outdated";
  }

  excerpt(from: number, to: number): Excerpt {
    const { layout } = this;
    const { only, protect } = this.history.now.value;
    const indices = this.piecesIn(from, to);
    const pieces = indices.map((index) => {
      const cleaned = this.cleaned[index];
      const start = pieceStart(layout, index);
      const stretch = stretchAt(layout, start);
      const before = start === stretchStart(layout, stretch) ? this.#ends.value[stretch - 1] : undefined;
      const seam = before?.key === cleaned?.key ? before?.seam : undefined;
      return { original: this.original[index]!.samples, cleaned: cleaned?.samples, seam };
    });
    return { ...layout, first: indices[0] ?? 0, pieces, regions: { only, protect } };
  }
}
