export { createHttpClient } from "./client.ts";
export { parseData, parseJson, statusError } from "./replies.ts";
export { caFileSetting, fingerprintSetting } from "./settings.ts";
export type * from "./types.ts";
