import { DriverError } from "@spindrift/core";

/** What spindrift keeps in a guest's description. */
export interface Stamp {
  /** The guest that it was written for. A clone inherits the line, but not the id. */
  readonly vmid: number;
  /** The token of the create, which no other guest with this id has had. */
  readonly birth?: string | undefined;
  /** The node that a clone has yet to be migrated to. */
  readonly to?: string | undefined;
  /** Set until a clone has its own `cipassword`, which cannot be read back. */
  readonly owes?: string | undefined;
  /** The pool that it was made in, which Proxmox tells only a login with Pool.Audit. */
  readonly pool?: string | undefined;
  readonly mark: string;
}

export interface Notes {
  /** What people wrote. */
  readonly text: string;
  readonly stamp: Stamp | undefined;
}

const VERSION = "1";
const ANY_LINE = /^\[spindrift-v(\d+) .*\]\s*$/;
const LINE = /^\S+ vmid=(\d+)(?: birth=(\S+))?(?: to=(\S+))?(?: owes=(\S+))? mark=(.*)\]\s*$/;
/** A line of its own, which a release that does not know it passes over. */
const POOL_LINE = /^\[spindrift-v1 pool=(\S+)\]\s*$/m;

export function ownText(description = ""): string {
  return description
    .split("\n")
    .filter((line) => !ANY_LINE.test(line))
    .join("\n")
    .trimEnd();
}

export function readNotes(vmid: number, description = ""): Notes {
  let stamp: Stamp | undefined;
  const pool = POOL_LINE.exec(description)?.[1];
  for (const line of description.split("\n")) {
    const version = ANY_LINE.exec(line)?.[1];
    if (version === undefined) continue;
    if (version !== VERSION) {
      throw new DriverError("unsupported", `Guest ${vmid} has a mark of format ${version}`, {
        hint: "Upgrade spindrift.",
      });
    }
    const [, owner, birth, to, owes, mark = ""] = LINE.exec(line) ?? [];
    if (Number(owner) === vmid) stamp = { vmid, birth, to, owes, pool, mark };
  }
  return { text: ownText(description), stamp };
}

export function writeNotes({ text, stamp }: Notes): string {
  if (!stamp) return text;
  const fields = (["vmid", "birth", "to", "owes", "mark"] as const).flatMap((key) =>
    stamp[key] === undefined ? [] : `${key}=${stamp[key]}`,
  );
  // The empty line keeps it out of the user's last Markdown paragraph.
  const lines = [fields.join(" "), ...(stamp.pool === undefined ? [] : [`pool=${stamp.pool}`])];
  const own = lines.map((line) => `[spindrift-v${VERSION} ${line}]`).join("\n");
  return [ownText(text), own].filter(Boolean).join("\n\n");
}
