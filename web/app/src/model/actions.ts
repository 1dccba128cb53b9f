// What the user can do to a recording's selection and hits.

import { pieceStart } from "../engine/layout.js";
import type { Hit, Span } from "../engine/types.js";
import { viewer } from "../engine/workers.js";
import { clock, counted } from "./clock.js";
import { merged, type Settings, spanAt, without } from "./edits.js";
import { complain, tell } from "./notices.js";
import { seek } from "./player.js";
import { addProfile } from "./profiles.js";
import type { Recording } from "./recording.js";

/** A hit is restored with this much on each side, in seconds, as removing it reaches a little beyond it. */
const HIT_MARGIN = 0.02;
/** The longest lesson, in seconds. A profile gains nothing from more. */
const LONGEST_LESSON = 120;

export function spanOfHit(recording: Recording, hit: Hit): Span {
  return { start: Math.max(hit.start - HIT_MARGIN, 0), end: Math.min(hit.end + HIT_MARGIN, recording.seconds.value) };
}

/** The index of the hit that is selected, or -1. */
export function selectedHit(recording: Recording): number {
  const selection = recording.viewport.selection.value;
  if (!selection) return -1;
  return recording.hits.value.findIndex((hit) => {
    const span = spanOfHit(recording, hit);
    return span.start === selection.start && span.end === selection.end;
  });
}

export function selectHit(recording: Recording, hit: Hit): void {
  const span = spanOfHit(recording, hit);
  recording.viewport.selection.value = span;
  recording.viewport.reveal(span.start);
  seek(recording, span.start);
}

export function stepToHit(recording: Recording, direction: 1 | -1): void {
  const hits = recording.hits.value;
  const selected = selectedHit(recording);
  const position = recording.viewport.position.value;
  const nearest = direction > 0 ? hits.find((it) => it.start >= position) : hits.findLast((it) => it.start < position);
  const hit = selected < 0 ? nearest : hits[selected + direction];
  if (hit) selectHit(recording, hit);
}

export function protect({ history }: Recording, spans: readonly Span[]): void {
  history.change({ protect: merged([...history.now.value.protect, ...spans]) });
}

export function isSelectionProtected({ viewport, history }: Recording): boolean {
  const selection = viewport.selection.value;
  return !!selection && (spanAt(history.now.value.protect, selection.start)?.end ?? 0) >= selection.end;
}

export function toggleProtection(recording: Recording): void {
  const { history, viewport } = recording;
  const selection = viewport.selection.value;
  if (!selection) return;
  if (isSelectionProtected(recording)) history.change({ protect: without(history.now.value.protect, selection) });
  else protect(recording, [selection]);
}

export function cleanOnly({ history }: Recording, spans: readonly Span[]): void {
  history.change({ only: merged([...history.now.value.only, ...spans]) });
}

export function changeSettings({ history }: Recording, change: Partial<Settings>): void {
  history.change({ settings: { ...history.now.value.settings, ...change } });
}

/** Learns the noise in a span, and cleans with it from then on. */
export async function teach(recording: Recording, span: Span): Promise<void> {
  const { layout } = recording;
  const from = Math.round(span.start * layout.rate);
  const to = Math.round(Math.min(span.end, span.start + LONGEST_LESSON) * layout.rate);
  const { first, pieces } = recording.excerpt(from, to);
  const sample = (frame: number): number => (frame - pieceStart(layout, first)) * layout.channels;
  const originals = pieces.map((piece) => piece.original);
  const learn = (find: boolean) => viewer.call((api) => api.learn(layout, originals, sample(from), sample(to), find));
  try {
    // If someone is talking, the hits are taken from the pauses.
    const learnt = await learn(false).catch(() => learn(true));
    const profile = await addProfile(`${recording.stem} at ${clock(span.start)}`, learnt);
    changeSettings(recording, { profiles: [...recording.history.now.value.settings.profiles, profile] });
    tell(`Learned from ${counted(profile.hits, "hit")}, and saved as “${profile.name}”.`);
  } catch (error) {
    const advice = new Error("select a longer stretch that has several of the clicks and no talking");
    complain("Nothing could be learned", (error as Error).name === "LearnError" ? advice : error);
  }
}
