// The pointer, wheel and keys on the timeline.

import { useRef } from "preact/hooks";
import { selectHit } from "../model/actions.js";
import { seek } from "../model/player.js";
import type { Recording } from "../model/recording.js";
import { clamp } from "../model/viewport.js";
import { HITS_END, RULER_END } from "./draw-timeline.js";

/** In pixels: a shorter drag is a click, and a click this near a hit's mark or a selection's edge takes it. */
const SLOP = 5;
/** The share of the view that an arrow key moves. */
const ARROW_STEP = 1 / 50;

type Pointed = PointerEvent & { currentTarget: HTMLElement };

function timeAt({ viewport }: Recording, element: HTMLElement, clientX: number): number {
  const { left, width } = element.getBoundingClientRect();
  return viewport.view.value.start + ((clientX - left) / width) * viewport.width;
}

/** A drag selects, or moves an edge of the selection. A click moves the playhead, or picks a hit. */
export function useTimelinePointer(recording: Recording) {
  const { viewport } = recording;
  const press = useRef<{ x: number; anchor: number; dragged: boolean } | undefined>(undefined);
  const time = (event: Pointed): number => timeAt(recording, event.currentTarget, event.clientX);
  const slop = (event: Pointed): number => (SLOP * viewport.width) / event.currentTarget.clientWidth;
  /** The selection's other edge, if the pointer is on one. */
  const oppositeEdge = (event: Pointed): number | undefined => {
    const { start = NaN, end = NaN } = viewport.selection.value ?? {};
    if (Math.abs(time(event) - end) < slop(event)) return start;
    return Math.abs(time(event) - start) < slop(event) ? end : undefined;
  };
  const click = (event: Pointed): void => {
    const y = event.clientY - event.currentTarget.getBoundingClientRect().top;
    const distance = ({ start, end }: { start: number; end: number }): number =>
      Math.max(start - time(event), time(event) - end);
    const near =
      y > RULER_END && y < HITS_END + SLOP ? recording.hits.value.filter((hit) => distance(hit) < slop(event)) : [];
    const [hit] = near.sort((a, b) => distance(a) - distance(b));
    if (hit) return selectHit(recording, hit);
    viewport.selection.value = undefined;
    seek(recording, time(event));
  };
  return {
    onPointerDown(event: Pointed): void {
      if (event.button !== 0 || !event.isPrimary) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press.current = { x: event.clientX, anchor: oppositeEdge(event) ?? time(event), dragged: false };
    },
    onPointerMove(event: Pointed): void {
      event.currentTarget.style.cursor = oppositeEdge(event) === undefined ? "" : "ew-resize";
      if (!press.current || !event.isPrimary) return;
      press.current.dragged ||= Math.abs(event.clientX - press.current.x) > SLOP;
      if (press.current.dragged) viewport.select(press.current.anchor, time(event));
    },
    onPointerUp(event: Pointed): void {
      if (!press.current || !event.isPrimary) return;
      if (!press.current.dragged) click(event);
      else if (viewport.selection.value) seek(recording, viewport.selection.value.start);
      press.current = undefined;
    },
    onPointerCancel(): void {
      press.current = undefined;
    },
  };
}

/** Ctrl, or a pinch on a trackpad, zooms, and sideways scrolls. A plain wheel is left to the page. */
export function onTimelineWheel(recording: Recording, event: WheelEvent, element: HTMLElement): void {
  const { viewport } = recording;
  const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
  if (event.ctrlKey || event.metaKey) {
    viewport.zoom(2 ** (-clamp(event.deltaY, -50, 50) / 80), timeAt(recording, element, event.clientX));
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    viewport.show(viewport.view.value.start + (sideways * viewport.width) / element.clientWidth, viewport.width);
  } else return;
  event.preventDefault();
}

export function onTimelineKey(recording: Recording, event: KeyboardEvent): void {
  const { viewport } = recording;
  const from = viewport.position.value;
  const step = viewport.width * ARROW_STEP;
  const targets: Record<string, number> = {
    ArrowLeft: from - step,
    ArrowDown: from - step,
    ArrowRight: from + step,
    ArrowUp: from + step,
    PageDown: from - 10 * step,
    PageUp: from + 10 * step,
    Home: 0,
    End: recording.seconds.value,
  };
  const to = targets[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { start = from, end = from } = viewport.selection.value ?? {};
  // The end that the playhead is not at stays where it is.
  if (event.shiftKey) viewport.select(Math.abs(from - start) < Math.abs(from - end) ? end : start, to);
  else viewport.selection.value = undefined;
  seek(recording, to);
  viewport.reveal(viewport.position.value);
}
