import type { VNode } from "preact";
import { stepToHit, toggleProtection } from "../model/actions.js";
import { current, page } from "../model/files.js";
import { listenTo, togglePlay } from "../model/player.js";
import type { Recording } from "../model/recording.js";

const KEYS: Record<string, (recording: Recording) => void> = {
  " ": togglePlay,
  "1": () => listenTo("original"),
  "2": () => listenTo("cleaned"),
  "3": () => listenTo("removed"),
  "+": ({ viewport }) => viewport.zoom(3),
  "=": ({ viewport }) => viewport.zoom(3),
  "-": ({ viewport }) => viewport.zoom(1 / 3),
  "0": ({ viewport }) => viewport.showAll(),
  ",": (recording) => stepToHit(recording, -1),
  ".": (recording) => stepToHit(recording, 1),
  p: toggleProtection,
  escape: ({ viewport }) => (viewport.selection.value = undefined),
  "ctrl z": ({ history }) => history.undo(),
  "ctrl shift z": ({ history }) => history.redo(),
  "ctrl y": ({ history }) => history.redo(),
};

const HELP = [
  ["Space", "Play or pause"],
  ["1 2 3", "Original, cleaned, removed"],
  [", .", "Previous hit, next hit"],
  ["P", "Protect the selection, or clean it again"],
  ["+ − 0", "Zoom in, out, and to everything"],
  ["Ctrl+wheel", "Zoom at the pointer"],
  ["← →", "On the timeline, move; with Shift, select"],
  ["Esc", "Select nothing"],
  ["Ctrl+Z", "Undo; with Shift, redo"],
] as const;

/** Whether the focus was put on its control by a pointer, so that Space is not meant for that control. */
let pointed = false;
addEventListener("pointerdown", () => (pointed = true));

export function onShortcut(event: KeyboardEvent): void {
  if (event.key === "Tab") pointed = false;
  const recording = current.value;
  const target = event.target as Element;
  if (page.value !== "files" || !recording?.details.value || recording.failure.value) return;
  if (event.altKey || target.matches("input[type=text], select")) return;
  if (event.key === " " && !pointed && target.matches("button, summary, input[type=checkbox]")) return;
  const modifiers = event.ctrlKey || event.metaKey ? `ctrl ${event.shiftKey ? "shift " : ""}` : "";
  const action = KEYS[modifiers + event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // Otherwise the control would still take the key as it is let go.
  if (event.key === " " && pointed && target.matches("button, summary, input")) (target as HTMLElement).blur();
  action(recording);
}

export function Shortcuts(): VNode {
  return (
    <details class="card fold keys">
      <summary>Keyboard shortcuts</summary>
      <dl>
        {HELP.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
