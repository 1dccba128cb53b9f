// The settings of streams and clips, and how they reach the module.

import type { Native } from "./native.js";

/** `studio` looks ahead and is for recordings; `neural` is for live sound; `omlsa` removes steady noise only. */
export const METHODS = ["studio", "neural", "omlsa"] as const;
const OUTPUTS = ["cleaned", "removed", "bypass"] as const;
const LINKS = ["auto", "together", "apart"] as const;

export type Method = (typeof METHODS)[number];
export type Output = (typeof OUTPUTS)[number];
export type Link = (typeof LINKS)[number];

/** The settings that may change while a stream runs. */
export interface Controls {
  /** The most that anything is turned down, in dB. 0 changes nothing, and the default, `null`, is no limit. */
  limit: number | null;
  /** Remove transients only. */
  keepBackground: boolean;
  /** `studio` keeps music unless this is set. */
  removeMusic: boolean;
  /** From 0 to 1, and 0.5 by default. Higher takes more sounds for hits. */
  sensitivity: number;
  /** Whether a pair of channels is turned down alike. By default, it is when they hold the same sound. */
  link: Link;
  /** What comes out: the speech, what was taken from it, or the input with the same delay. */
  output: Output;
}

export interface Format {
  /** In hertz, from 8,000 to 192,000. */
  rate: number;
  /** 1 by default. Samples are interleaved. */
  channels?: number;
}

/** All that a stream or cleaner is made from, in a form that can be posted to another thread. */
export interface Setup {
  rate: number;
  channels: number;
  method: Method;
  profiles: Uint8Array[];
  controls: Controls;
}

const DEFAULTS: Controls = {
  limit: null,
  keepBackground: false,
  removeMusic: false,
  sensitivity: 0.5,
  link: "auto",
  output: "cleaned",
};

/** Fills in the controls that are left out. A misspelt name is refused, since it would change nothing. */
export function withDefaults(given: Partial<Controls>): Controls {
  const entries = Object.entries<unknown>(given).filter(([, value]) => value !== undefined);
  for (const [name] of entries) {
    if (!(name in DEFAULTS)) throw new TypeError(`there is no option named "${name}"`);
  }
  return { ...DEFAULTS, ...Object.fromEntries(entries) };
}

/** WebAssembly would silently round or wrap anything else. */
export function wholeNumber(name: string, value: number): number {
  if (value !== value >>> 0) throw new RangeError(`${name} must be a whole number, not ${value}`);
  return value;
}

export function indexIn<Name>(names: readonly Name[], option: string, name: Name): number {
  const index = names.indexOf(name);
  if (index < 0) throw new RangeError(`${option} must be one of ${names.join(", ")}, not "${String(name)}"`);
  return index;
}

export function sendControls(native: Native, controls: Controls): void {
  native.check(
    native.exports.config_controls(
      controls.limit ?? Infinity,
      controls.keepBackground ? 1 : 0,
      controls.removeMusic ? 1 : 0,
      controls.sensitivity,
      indexIn(LINKS, "link", controls.link),
      indexIn(OUTPUTS, "output", controls.output),
    ),
  );
}

export function sendSetup(native: Native, { method, profiles, controls }: Setup): void {
  native.putBytes(Uint8Array.from(method, (letter) => letter.charCodeAt(0)));
  native.check(native.exports.config_begin());
  for (const profile of profiles) {
    native.putBytes(profile);
    native.check(native.exports.config_add_profile());
  }
  sendControls(native, controls);
}
