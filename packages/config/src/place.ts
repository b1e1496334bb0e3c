import { posix } from "node:path";
import type { JsonObject } from "@spindrift/core";
import type { SlsFile } from "./sls/roots.ts";

/** What Salt tells a template about its own place. */
export function placeVariables({ env, sls, path, file }: SlsFile): JsonObject {
  const tpldir = posix.dirname(path);
  const slspath = tpldir === "." ? "" : tpldir;
  const joinedBy = (separator: string): string => slspath.replaceAll("/", separator);
  return {
    saltenv: env,
    // A top file has no name in Salt.
    sls: sls === "top" ? "" : sls,
    proxy: {},
    slspath,
    sls_path: joinedBy("_"),
    slsdotpath: joinedBy("."),
    slscolonpath: joinedBy(":"),
    tpldir,
    tpldot: joinedBy("."),
    tplfile: path,
    tplpath: file,
  };
}

/** What Salt's loader tells a file that is imported without context. `path` is from its root. */
export function importVariables(path: string): JsonObject {
  const tpldir = posix.dirname(path);
  return { tplfile: path, tpldir, tpldot: tpldir === "." ? "" : tpldir.replaceAll("/", ".") };
}
