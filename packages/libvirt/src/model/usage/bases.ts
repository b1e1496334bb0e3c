// An overlay holds only what differs from its base, so a write to the base ruins it.
import { DriverError } from "@spindrift/core";
import type { Session } from "../../api/session.ts";
import { find, findAll, valueAt, type XmlElement } from "../../api/xml.ts";
import { locate } from "../pool/read.ts";
import { isPrivate } from "./refs.ts";
import { chainOf, surveyHost } from "./scan.ts";
import { domainsOf, usesOf } from "./uses.ts";

/** For before a domain is started with this definition. Throws if another's disk rests on one that it would write to. */
export async function requireNoClones(session: Session, definition: XmlElement): Promise<void> {
  const drives = findAll(definition, "devices/disk").filter(isPrivate);
  if (drives.length === 0) return;
  const name = valueAt(definition, "name");
  const survey = await surveyHost(session);
  for (const top of drives.flatMap((drive) => locate(find(drive, "source"), survey.pools) ?? [])) {
    const { claims } = usesOf(survey, top, {
      claim: (other) =>
        other.record.domain.name !== name && other.current && chainOf(survey, other.layers).indexOf(top) > 0,
    });
    if (claims.length === 0) continue;
    const clones = domainsOf(claims).join(", ");
    throw new DriverError(
      "fatal",
      `Starting ${name} would ruin ${clones}, whose disks are overlays of ${top}`,
      {
        hint: "Remove them first, or make them stand alone with qemu-img rebase.",
      },
    );
  }
}
