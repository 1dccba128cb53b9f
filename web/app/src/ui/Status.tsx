import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { counted, roughly } from "../model/clock.js";
import type { Recording } from "../model/recording.js";
import { Button } from "./controls.js";

/** The speed is judged only after this many seconds. */
const SETTLING = 2;

/** The seconds left, from the speed since `run` last changed. */
export function useTimeLeft(progress: number, run: unknown): string {
  const since = useMemo(() => ({ time: performance.now(), progress }), [run]);
  const elapsed = (performance.now() - since.time) / 1000;
  if (elapsed < SETTLING || progress <= since.progress) return "";
  return `, about ${roughly((elapsed * (1 - progress)) / (progress - since.progress))} left`;
}

export function Status({ recording }: { recording: Recording }): VNode {
  const { paused } = recording;
  const progress = recording.progress.value;
  const finished = recording.finished.value;
  const left = useTimeLeft(progress, `${recording.key.value} ${paused.value}`);
  const hits = recording.hits.value.length;
  const done = hits ? `Cleaned: ${counted(hits, "hit")} found` : "Cleaned: no hits found";
  const state = finished ? done : paused.value ? "Stopped" : recording.details.value ? "Cleaning" : "Opening";
  return (
    <div class={`status ${finished ? "done" : ""}`}>
      <p>
        {/* Only the state is announced, and not every percent. */}
        <span role="status">{state}</span>
        {!finished && ` ${Math.floor(progress * 100)}%${paused.value ? "" : left}`}
      </p>
      {!finished && (
        <>
          <progress value={progress} aria-label="Cleaned so far" />
          <Button label={paused.value ? "Resume" : "Cancel"} onClick={() => (paused.value = !paused.value)} />
        </>
      )}
    </div>
  );
}
