import { openFileRoots } from "../../sls/sources.ts";
import { anything, define, optional, type SaltModule, text } from "../define.ts";
import { bytesIn, dataIn } from "../local-files.ts";
import { findSource, listTree, usualEnv } from "../tree-files.ts";
import { digestOf } from "./hashutil.ts";

const saltenv = optional(text);
const LISTING = { saltenv, prefix: optional(text, "") };

export const cp: SaltModule = {
  get_file_str: define(
    "Show the text of a salt:// address or a local file, or False if there is none.",
    { path: text, saltenv },
    async (caller, { path, saltenv }) => {
      const file = await findSource(caller, path, saltenv);
      if (file) return dataIn(caller, file);
      // Templates test the result, so it stays False. One that prints it must not do so in silence.
      caller.warn(`cp.get_file_str gives False, because ${path} does not exist`);
      return false;
    },
  ),
  cache_file: define(
    "Show the local path of a salt:// address, or False if there is none. Nothing is copied.",
    { path: text, saltenv, source_hash: optional(anything) },
    async (caller, { path, saltenv }) => (await findSource(caller, path, saltenv)) ?? false,
  ),
  hash_file: define(
    "Show the hash of a salt:// address or a local file, or nothing if there is none.",
    { path: text, saltenv },
    async (caller, { path, saltenv }) => {
      const file = await findSource(caller, path, saltenv);
      const kind = String(caller.opts.hash_type ?? "sha256");
      return file ? { hash_type: kind, hsum: await digestOf(bytesIn(file), kind) } : "";
    },
  ),
  list_master: define("List the files under file_roots.", LISTING, (caller, { saltenv, prefix }) =>
    listTree(caller, usualEnv(caller, saltenv), prefix, false),
  ),
  list_master_dirs: define("List the folders under file_roots.", LISTING, (caller, { saltenv, prefix }) =>
    listTree(caller, usualEnv(caller, saltenv), prefix, true),
  ),
  list_states: define("List the SLS names under file_roots.", { saltenv }, async (caller, { saltenv }) =>
    (await openFileRoots(caller.globals)).names(usualEnv(caller, saltenv)),
  ),
  envs: define(
    "List the environments of file_roots.",
    {},
    async ({ globals }) => (await openFileRoots(globals)).environments,
  ),
};
