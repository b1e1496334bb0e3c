// What a function or state would destroy, and whose it is. The engine decides whether that is protected.
import type { Loss } from "@spindrift/core";
import type { Domain } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import { findAll, type XmlElement } from "../../api/xml.ts";
import { readStored } from "../domain/metadata.ts";
import { readDefinition } from "../domain/power.ts";
import type { VolumeFacts } from "../pool/read.ts";
import { descendants } from "./refs.ts";
import type { Survey } from "./scan.ts";
import { usesOf } from "./uses.ts";

function machineOf({ uuid, name }: Domain, definition: XmlElement): Loss["machine"] {
  return { id: uuid, name, mark: readStored(definition).mark };
}

export async function domainLoss(
  session: Session,
  domain: Domain,
  what = `domain ${domain.name}`,
): Promise<Loss> {
  return { what, machine: machineOf(domain, await readDefinition(session.host, domain, session)) };
}

/** A volume belongs to each domain that uses it, or that it was made for. */
export function volumeLosses(survey: Survey, { path, volume }: Pick<VolumeFacts, "path" | "volume">): Loss[] {
  const what = `volume ${volume.pool}/${volume.name}`;
  const users = usesOf(survey, path).claims.map(({ record }) => record);
  const listing = survey.records.filter(({ definition }) =>
    findAll(definition, "metadata")
      .flatMap(descendants)
      .some(({ attributes }) => attributes.pool === volume.pool && attributes.name === volume.name),
  );
  const owners = [...new Set([...users, ...listing])];
  if (owners.length === 0) return [{ what }];
  return owners.map(({ domain, definition }) => ({ what, machine: machineOf(domain, definition) }));
}
