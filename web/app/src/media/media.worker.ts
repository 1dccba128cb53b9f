// Reads or writes one file. It is stopped afterwards, which frees all that it held.

import { registerFlacEncoder } from "@mediabunny/flac-encoder";
import { expose } from "comlink";
import { decode } from "./decode.js";
import { encode, wrapTake } from "./encode.js";

registerFlacEncoder();

const api = { decode, encode, wrapTake };
export type MediaApi = typeof api;
expose(api);
