// What `file.stats` says of a path.
import { existsSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Environment, JsonObject } from "@spindrift/core";
import { statOf } from "./local-files.ts";
import { findProgram, runCommand } from "./process.ts";

export const modeOf = ({ mode }: Stats): string => (mode & 0o7777).toString(8).padStart(4, "0");

function typeOf(stats: Stats): string {
  if (stats.isDirectory()) return "dir";
  if (stats.isCharacterDevice()) return "char";
  if (stats.isBlockDevice()) return "block";
  if (stats.isSymbolicLink()) return "link";
  if (stats.isFIFO()) return "pipe";
  return stats.isSocket() ? "socket" : "file";
}

/** As in Salt, an id that has no name stands for itself. */
async function nameOf(table: "passwd" | "group", id: number, env: Environment): Promise<string | number> {
  if (!findProgram("getent", env)) return id;
  const { stdout } = await runCommand({
    argv: ["getent", table, `${id}`],
    cwd: "/",
    env,
    seconds: 10,
  });
  return stdout.split(":", 1)[0] || id;
}

export async function statsOf(path: string, followLinks: boolean, env: Environment): Promise<JsonObject> {
  const stats = statOf(path, followLinks) ?? statOf(path, false);
  if (!stats) throw new Error(`Path not found: ${path}`);
  const { ino: inode, uid, gid, size } = stats;
  const [group, user] = await Promise.all([nameOf("group", gid, env), nameOf("passwd", uid, env)]);
  return {
    inode,
    uid,
    gid,
    group,
    user,
    atime: stats.atimeMs / 1000,
    mtime: stats.mtimeMs / 1000,
    ctime: stats.ctimeMs / 1000,
    size,
    mode: modeOf(stats),
    type: typeOf(stats),
    target: existsSync(path) ? realpathSync(path) : resolve(dirname(path), readlinkSync(path)),
  };
}
