import { DriverError } from "@spindrift/core";
import { joinNotes, splitNotes } from "@spindrift/core/kit";

/** What spindrift keeps in a guest's description. */
export interface Metadata {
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
  readonly meta?: Metadata | undefined;
}

const MAIN_LINE = /^vmid=(\d+)(?: birth=(\S+))?(?: to=(\S+))?(?: owes=(\S+))? mark=(.*)$/;
/** Each has a line of its own, which a release that does not know it passes over. */
const EXTRAS = ["pool", "set", "cloned"] as const;

export function readNotes(vmid: number, description = ""): Notes {
  const { text, lines } = splitNotes(description);
  let meta: Metadata | undefined;
  // Sought in the whole text, since a lone carriage return bounds these lines too.
  const [pool, set, cloned] = EXTRAS.map(
    (key) => new RegExp(`^\\[spindrift-v1 ${key}=(\\S+)\\]\\s*$`, "m").exec(description)?.[1],
  );
  for (const { version, content } of lines) {
    if (version !== "1") {
      throw new DriverError("unsupported", `Guest ${vmid} has a mark of format ${version}`, {
        hint: "Upgrade spindrift.",
      });
    }
    const [, owner, birth, to, owes, mark = ""] = MAIN_LINE.exec(content) ?? [];
    if (Number(owner) === vmid)
      meta = { vmid, birth, to, owes, pool, set: set?.split(","), cloned: cloned?.split(","), mark };
  }
  return { text, meta };
}

export function writeNotes({ text, meta }: Notes): string {
  if (!meta) return text;
  const fields = (["vmid", "birth", "to", "owes", "mark"] as const).flatMap((key) =>
    meta[key] === undefined ? [] : `${key}=${meta[key]}`,
  );
  const extras = EXTRAS.flatMap((key) => (meta[key]?.length ? `${key}=${meta[key]}` : []));
  return joinNotes(text, [fields.join(" "), ...extras]);
}
