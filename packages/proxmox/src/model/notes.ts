import { DriverError } from "@spindrift/core";

/** What spindrift keeps in a guest's description. */
export interface Stamp {
  /** The guest that it was written for. A clone inherits the line, but not the id. */
  readonly vmid: number;
  /** The token of the create, which no other guest with this id has had. */
  readonly birth?: string | undefined;
  /** The node that a clone has yet to be migrated to. */
  readonly to?: string | undefined;
  /** What a clone has yet to be given in place of its source's: `cipassword`, `efidisk0` or both. */
  readonly owes?: string | undefined;
  /** The pool that it was made in, which Proxmox tells only a login with Pool.Audit. */
  readonly pool?: string | undefined;
  /** The tags and options that a profile gave it, such as `net0.tag`. */
  readonly set?: readonly string[] | undefined;
  /** The slots of a clone's disks that came from its source, if there is more than one. */
  readonly cloned?: readonly string[] | undefined;
  /** Kept as it is, whatever its fields. */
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
/** Each has a line of its own, which a release that does not know it passes over. */
const EXTRAS = ["pool", "set", "cloned"] as const;

export function holdsStamp(text: string): boolean {
  return text.split("\n").some((line) => ANY_LINE.test(line));
}

export function ownText(description = ""): string {
  return description
    .split("\n")
    .filter((line) => !ANY_LINE.test(line))
    .join("\n")
    .trimEnd();
}

export function readNotes(vmid: number, description = ""): Notes {
  let stamp: Stamp | undefined;
  const [pool, set, cloned] = EXTRAS.map(
    (key) => new RegExp(`^\\[spindrift-v1 ${key}=(\\S+)\\]\\s*$`, "m").exec(description)?.[1],
  );
  for (const line of description.split("\n")) {
    const version = ANY_LINE.exec(line)?.[1];
    if (version === undefined) continue;
    if (version !== VERSION) {
      throw new DriverError("unsupported", `Guest ${vmid} has a mark of format ${version}`, {
        hint: "Upgrade spindrift.",
      });
    }
    const [, owner, birth, to, owes, mark = ""] = LINE.exec(line) ?? [];
    if (Number(owner) === vmid)
      stamp = { vmid, birth, to, owes, pool, set: set?.split(","), cloned: cloned?.split(","), mark };
  }
  return { text: ownText(description), stamp };
}

export function writeNotes({ text, stamp }: Notes): string {
  if (!stamp) return text;
  const fields = (["vmid", "birth", "to", "owes", "mark"] as const).flatMap((key) =>
    stamp[key] === undefined ? [] : `${key}=${stamp[key]}`,
  );
  const extras = EXTRAS.flatMap((key) => (stamp[key]?.length ? `${key}=${stamp[key]}` : []));
  const own = [fields.join(" "), ...extras].map((line) => `[spindrift-v${VERSION} ${line}]`).join("\n");
  // The empty line keeps it out of the user's last Markdown paragraph.
  return [ownText(text), own].filter(Boolean).join("\n\n");
}
