import { type Signal, untracked, useComputed, useSignal, useSignalEffect } from "@preact/signals";
import type { RefObject, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { clock } from "../model/clock.js";
import { complain } from "../model/notices.js";
import { picture } from "../model/pictures.js";
import { listening, playback } from "../model/player.js";
import type { Recording } from "../model/recording.js";
import { sleep } from "../model/until.js";
import { clamp } from "../model/viewport.js";
import { type Artwork, artwork, drawTimeline } from "./draw-timeline.js";
import { onTimelineKey, onTimelineWheel, useTimelinePointer } from "./timeline-input.js";

/** Seconds between pictures while cleaning alone changes them. A wide view changes slowly, and costs more. */
const progressPause = (viewSeconds: number): number => clamp(viewSeconds / 400, 0.2, 3);

export function Timeline({ recording }: { recording: Recording }): VNode {
  const { viewport } = recording;
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(canvas);
  const [art, progress] = useArtwork(recording, width);
  useSignalEffect(() => {
    // Progress redraws at the pace of the pictures, and not with every piece.
    void [width.value, progress.value, viewport.view.value, recording.history.now.value, art.value];
    untracked(() => drawTimeline(canvas.current!, recording, art.value));
  });

  // A screen reader is not told the time while the sound plays, as it would talk over it.
  const resting = useSignal(0);
  useSignalEffect(() => {
    if (playback.value === "stopped") resting.value = viewport.position.value;
  });
  return (
    <>
      <div
        class="timeline"
        role="slider"
        tabIndex={0}
        aria-label="Playhead. Shift with the arrow keys selects"
        aria-valuemin={0}
        aria-valuemax={recording.seconds.value}
        aria-valuenow={resting.value}
        aria-valuetext={clock(resting.value, 2)}
        onKeyDown={(event) => onTimelineKey(recording, event)}
        onWheel={(event) => onTimelineWheel(recording, event, event.currentTarget)}
        {...useTimelinePointer(recording)}
      >
        <canvas ref={canvas} />
        <Marks recording={recording} />
      </div>
      <Scroller recording={recording} />
    </>
  );
}

function Marks({ recording: { viewport } }: { recording: Recording }): VNode {
  const percent = (time: number): number => clamp(((time - viewport.view.value.start) / viewport.width) * 100, -1, 101);
  const selection = viewport.selection.value;
  return (
    <>
      {selection && (
        <div
          class="selected"
          style={{ left: `${percent(selection.start)}%`, right: `${100 - percent(selection.end)}%` }}
        />
      )}
      <div class="playhead" style={{ left: `${percent(viewport.position.value)}%` }} />
    </>
  );
}

function Scroller({ recording }: { recording: Recording }): VNode {
  const { viewport } = recording;
  const { start } = viewport.view.value;
  const seconds = recording.seconds.value;
  return (
    <div class="under">
      <ul class="legend" aria-hidden>
        <li class="cleaned">Kept</li>
        <li class="removed">Removed</li>
      </ul>
      <input
        class="scroller"
        type="range"
        aria-label="Scroll"
        aria-valuetext={`${clock(start, 2)} to ${clock(start + viewport.width, 2)}`}
        disabled={!viewport.isZoomed.value}
        max={seconds - viewport.width}
        step={viewport.width / 20}
        value={start}
        style={{ "--thumb": `max(${(100 * viewport.width) / seconds}%, 32px)` }}
        onInput={(event) => viewport.show(event.currentTarget.valueAsNumber, viewport.width)}
      />
    </div>
  );
}

function useWidth(element: RefObject<HTMLElement | null>): Signal<number> {
  const width = useSignal(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => (width.value = Math.round(entry!.contentRect.width)));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, [element, width]);
  return width;
}

/** The latest picture, and a count that rises with cleaning's progress, but only now and then. */
function useArtwork(recording: Recording, width: Signal<number>): [Signal<Artwork | undefined>, Signal<number>] {
  const art = useSignal<Artwork | undefined>(undefined);
  const progress = useSignal(0);
  const busy = useRef({ pausing: false, drawing: false });
  useSignalEffect(() => {
    void [recording.revision.value, recording.framesRead.value, recording.hits.value];
    if (busy.current.pausing) return;
    busy.current.pausing = true;
    void sleep(progressPause(untracked(() => recording.viewport.width))).then(() => {
      busy.current.pausing = false;
      progress.value++;
    });
  });

  const wanted = useComputed(() => ({
    view: recording.viewport.view.value,
    count: width.value,
    signal: listening.value,
    causes: [progress.value, recording.history.now.value],
  }));
  /** One picture is made at a time, and requests that come meanwhile are skipped for the latest. */
  const catchUp = async (): Promise<void> => {
    for (let drawn; drawn !== wanted.peek();) {
      const { view, count, signal } = (drawn = wanted.peek());
      art.value = artwork(await picture(recording, view, count, signal), view, signal);
    }
  };
  useSignalEffect(() => {
    if (!wanted.value.count || busy.current.drawing) return;
    busy.current.drawing = true;
    untracked(catchUp)
      .catch((error: unknown) => recording.closed.value || complain("The picture could not be drawn", error))
      .finally(() => (busy.current.drawing = false));
  });
  return [art, progress];
}
