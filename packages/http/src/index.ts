export { createHttpClient } from "./client.ts";
export {
  type ApiError,
  createJsonClient,
  type JsonClient,
  type JsonOptions,
  type JsonRequest,
} from "./json.ts";
export { parseData, parseJson, type StatusErrorOptions, statusError, tryJson } from "./replies.ts";
export { caFileSetting, fingerprintSetting } from "./settings.ts";
export type * from "./types.ts";
