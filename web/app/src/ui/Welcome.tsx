import { Download, Ear, FolderOpen, Play, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import sample from "../../../../samples/talk.flac?url";
import { openFiles } from "../model/files.js";
import { complain } from "../model/notices.js";
import { Button, FileButton } from "./controls.js";

/** Systems do not all know these extensions as sound or video. */
export const MEDIA = "audio/*,video/*,.flac,.opus,.m4a,.m4b,.mka,.mkv,.ts";

async function openSample(): Promise<void> {
  try {
    const response = await fetch(sample);
    if (!response.ok) throw new Error("check the connection, and try again");
    openFiles([new File([await response.blob()], "sample.flac")], "sample");
  } catch (error) {
    complain("The sample could not be fetched", error);
  }
}

/** A drawing of speech, with keystrokes in it. */
function Drawing(): VNode {
  const bars = Array.from({ length: 61 }, (_, bar) => {
    const speech = 3 + 24 * Math.abs(Math.sin(bar / 4.9) * (0.7 + 0.3 * Math.sin(bar * 1.7)));
    const line = (height: number): string => `M${4 + bar * 8} ${40 - height}v${2 * height}`;
    return { speech: line(speech), click: [3, 10, 15, 24, 31, 36, 46, 52, 59].includes(bar) ? line(36) : "" };
  });
  return (
    <svg class="drawing" viewBox="0 0 488 80" aria-hidden>
      <path class="clicks" d={bars.map((bar) => bar.click).join("")} />
      <path d={bars.map((bar) => bar.speech).join("")} />
    </svg>
  );
}

export function Welcome(): VNode {
  return (
    <div class="welcome">
      <h1>Keep the voice. Lose the keyboard.</h1>
      <p class="lead">
        declack takes keystrokes, knocks and background noise out of speech. It runs here in your browser, so your
        recording is never uploaded.
      </p>
      <div class="card drop">
        <Drawing />
        <p>Drop sound or video files here</p>
        <div class="row">
          <FileButton
            label="Choose files"
            icon={FolderOpen}
            look="primary"
            accept={MEDIA}
            multiple
            onFiles={openFiles}
          />
          <Button label="Try the sample" icon={Play} onClick={() => void openSample()} />
        </div>
        <small>WAV, FLAC, MP3, M4A, Ogg, MP4, MOV, MKV and WebM</small>
      </div>
      <ul class="steps">
        <li>
          <Ear aria-hidden />
          <h2>Check it</h2>
          Switch between before, after and what was removed, as it plays.
        </li>
        <li>
          <Undo2 aria-hidden />
          <h2>Overrule it</h2>
          Bring back one sound, protect a stretch, or teach it your own noise.
        </li>
        <li>
          <Download aria-hidden />
          <h2>Take it away</h2>
          Download just what you heard. A video keeps its picture untouched.
        </li>
      </ul>
    </div>
  );
}
