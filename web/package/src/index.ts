export { clean } from "./clean.js";
export { type CleanedMicrophone, cleanMicrophone } from "./microphone.js";
export { DeclackNode, type NodeOptions } from "./node.js";
export { type Controls, type Format, type Link, type Method, METHODS, type Output } from "./options.js";
export type { Options } from "./prepare.js";
export {
  learn,
  LearnError,
  type LearnOptions,
  Profile,
  ProfileError,
  type ProfileSource,
  type Taught,
} from "./profile.js";
export { Stream } from "./stream.js";
