// Lists and reads the files under a site's folders, and keeps a note of each that it could not.
import {
  closeSync,
  type Dirent,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import { hasErrorCode, normalizeText, type Position, readBytes, unreadable } from "@spindrift/core";
import { isInside } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";

/** `settings` are Salt's own files beside `master`, and `code` is what `runner_dirs` and its kin hold. */
export type Role = "states" | "pillar" | "reactor" | "settings" | "code";

export interface Root {
  /** Or one file. */
  readonly folder: string;
  readonly role: Role;
  readonly env: string;
}

export interface SiteFile extends Pick<Root, "role" | "env"> {
  readonly file: string;
  /** From its root. */
  readonly path: string;
}

/** A part of the site that a report says nothing about. */
export interface Unread {
  readonly at: Position;
  readonly reason: string;
}

type Note = (unread: Unread) => void;

const SKIPPED =
  /^(\.git|\.hg|\.svn|\.tox|\.venv|node_modules|__pycache__|\.#.*|.*(~|\.(bak|orig|swp|pyc|rpmsave|dpkg-\w+)))$/;
const MOST_FILES = 500_000;

/** A file that is reached twice in one role, by a link or by a second root, is listed once. */
export function walk(roots: readonly Root[], note: Note): SiteFile[] {
  const files: SiteFile[] = [];
  const seen = new Set<string>();
  // Links go last, so that a file is known by its own name.
  const links = roots.map((root) => ({ file: root.folder, root }));

  function visit(file: string, real: string, kind: Dirent | Stats, root: Root): void {
    const { role, env, folder } = root;
    if (seen.has(`${role}:${real}`)) return;
    seen.add(`${role}:${real}`);
    if (kind.isFile()) files.push({ file, role, env, path: relative(folder, file) || basename(file) });
    const isAnothers = file !== folder && roots.some((other) => other.folder === file);
    if (!kind.isDirectory() || isAnothers) return;
    if (files.length > MOST_FILES) {
      note({ at: { file: folder }, reason: `the trees hold more than the limit of ${MOST_FILES} files` });
      return;
    }
    try {
      for (const entry of readdirSync(real, { withFileTypes: true })) {
        if (SKIPPED.test(entry.name)) continue;
        if (entry.isSymbolicLink()) links.push({ file: join(file, entry.name), root });
        else visit(join(file, entry.name), join(real, entry.name), entry, root);
      }
    } catch (error) {
      note(failure(file, error));
    }
  }

  for (const { file, root } of links) {
    try {
      const real = realpathSync(file);
      const isAbove = file !== root.folder && isInside(real, join(realpathSync(root.folder), ".."));
      if (isAbove) note({ at: { file }, reason: "it is a link to a folder above its own root" });
      else visit(file, real, statSync(real), root);
    } catch (error) {
      note(failure(file, error));
    }
  }
  return files;
}

export function failure(file: string, error: unknown): Unread {
  const at = { file };
  if (hasErrorCode(error, "ELOOP")) return { at, reason: "it is a link that leads back to itself" };
  if (hasErrorCode(error, "ENOENT")) return { at, reason: "it is a link to nothing" };
  const refusal = error instanceof Error && "errno" in error ? unreadable(file, error) : error;
  return { at, reason: diagnosticsOf(refusal)[0]?.message ?? "cannot be read" };
}

/** Empty for a binary file, and for one that cannot be read. */
export function readSource(file: string, note: Note): string {
  try {
    const encoding = encodingOf(file);
    // A minion's file may be in any encoding, and the names that matter are ASCII in nearly all.
    if (encoding) return normalizeText(new TextDecoder(encoding).decode(readBytes(file)));
    if (/\.(sls|py)$/.test(file)) note({ at: { file }, reason: "it is not text" });
  } catch (error) {
    note(failure(file, error));
  }
  return "";
}

/** Undefined for a binary file, which is told by its beginning so that no image or archive is read whole. */
function encodingOf(file: string): string | undefined {
  const head = Buffer.allocUnsafe(1024);
  const descriptor = openSync(file, "r");
  try {
    const start = head.toString("latin1", 0, readSync(descriptor, head));
    if (start.startsWith("\xFF\xFE")) return "utf-16le";
    if (start.startsWith("\xFE\xFF")) return "utf-16be";
    return start.includes("\0") ? undefined : "utf-8";
  } finally {
    closeSync(descriptor);
  }
}
