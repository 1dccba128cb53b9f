// From the options that users give to a loaded module and a setup.

import { load, type Loaded } from "./load.js";
import {
  type Controls,
  type Format,
  indexIn,
  type Method,
  METHODS,
  type Setup,
  wholeNumber,
  withDefaults,
} from "./options.js";
import { profileBytes, type Taught } from "./profile.js";

export interface Options extends Format, Partial<Controls> {
  /** By default `neural` for streams, and `studio` for `clean`. */
  method?: Method;
  profile?: Taught;
}

export async function prepare(options: Options, usual: Method): Promise<Loaded & { setup: Setup }> {
  const { rate, channels = 1, method = usual, profile, ...controls } = options;
  indexIn(METHODS, "method", method);
  const setup = {
    rate: wholeNumber("rate", rate),
    channels: wholeNumber("channels", channels),
    method,
    controls: withDefaults(controls),
  };
  const [loaded, profiles] = await Promise.all([load(method), profileBytes(profile)]);
  return { ...loaded, setup: { ...setup, profiles } };
}
