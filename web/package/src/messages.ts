// What passes between a `DeclackNode` and its processor.

import type { Controls, Setup } from "./options.js";

export const PROCESSOR = "declack";

export interface ProcessorOptions {
  module: WebAssembly.Module;
  setup: Setup;
}

export type Command = { controls: Controls } | { profiles: Uint8Array[] } | { close: true };

export type Report = { ready: true } | { error: string };
