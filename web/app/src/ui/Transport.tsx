import { useComputed } from "@preact/signals";
import { LoaderCircle, Maximize2, Pause, Play, Redo2, Undo2, ZoomIn, ZoomOut } from "lucide-preact";
import type { VNode } from "preact";
import { clock } from "../model/clock.js";
import { listening, listenTo, playback, togglePlay } from "../model/player.js";
import type { Recording } from "../model/recording.js";
import { Button, Choices } from "./controls.js";

export const SIGNALS = { original: "Original", cleaned: "Cleaned", removed: "Removed" };

const ICONS = { stopped: Play, waiting: LoaderCircle, playing: Pause };

export function Transport({ recording }: { recording: Recording }): VNode {
  const { viewport, history } = recording;
  const time = useComputed(() => clock(viewport.position.value, 2));
  const isWhole = !viewport.isZoomed.value;
  return (
    <div class="transport">
      <div class={`play ${playback.value}`}>
        <Button
          label={playback.value === "stopped" ? "Play" : "Pause"}
          icon={ICONS[playback.value]}
          look="icon"
          shortcut="Space"
          onClick={() => togglePlay(recording)}
        />
        <span class="time">{time}</span>
      </div>
      <Choices label="Listen to" options={SIGNALS} value={listening.value} onChange={listenTo} />
      <div class="tools">
        <Button
          label="Undo"
          icon={Undo2}
          look="icon"
          shortcut="Ctrl+Z"
          disabled={!history.canUndo.value}
          onClick={() => history.undo()}
        />
        <Button
          label="Redo"
          icon={Redo2}
          look="icon"
          shortcut="Ctrl+Shift+Z"
          disabled={!history.canRedo.value}
          onClick={() => history.redo()}
        />
        <Button
          label="Zoom out"
          icon={ZoomOut}
          look="icon"
          shortcut="−"
          disabled={isWhole}
          onClick={() => viewport.zoom(1 / 3)}
        />
        <Button label="Zoom in" icon={ZoomIn} look="icon" shortcut="+" onClick={() => viewport.zoom(3)} />
        <Button
          label="Show everything"
          icon={Maximize2}
          look="icon"
          shortcut="0"
          disabled={isWhole}
          onClick={() => viewport.showAll()}
        />
      </div>
    </div>
  );
}
