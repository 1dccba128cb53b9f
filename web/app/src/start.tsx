import { render } from "preact";
import { downloading } from "./model/download.js";
import { recordings, usualSettings } from "./model/files.js";
import { settings, take, takesInHand } from "./model/microphone.js";
import { loadProfiles } from "./model/profiles.js";
import { startScheduler } from "./model/scheduler.js";
import { App } from "./ui/App.js";
import { onShortcut } from "./ui/shortcuts.js";

export async function start(root: HTMLElement): Promise<void> {
  await loadProfiles();
  settings.value = usualSettings();
  startScheduler();
  addEventListener("keydown", onShortcut);
  addEventListener("beforeunload", (event) => {
    const busy = take.value ?? downloading.value;
    if (busy || takesInHand.value || recordings.value.some((it) => it.unsaved.value)) event.preventDefault();
  });
  render(<App />, root);
}
