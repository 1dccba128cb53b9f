import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function onPath(...names) {
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = paths.find(existsSync);
  if (!found) throw new Error(`none of ${names.join(", ")} is on the PATH`);
  return found;
}

/** Chromium that calls no outside host. With a WAV file, that plays in a loop as its microphone. */
export function chromiumOptions(microphone) {
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map((it) => `--disable-${it}`);
  const fake = ["--use-fake-device-for-media-stream", `--use-file-for-fake-audio-capture=${microphone}`];
  return {
    executablePath: onPath("chromium", "chromium-browser", "google-chrome"),
    chromiumSandbox: process.getuid?.() !== 0,
    args: [...quiet, "--no-first-run", ...(microphone ? fake : [])],
  };
}
