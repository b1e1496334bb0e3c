import type { MachineRequest } from "@spindrift/core";
import { needsMark } from "@spindrift/core/kit";
import { type Client, openSession } from "../../api/index.ts";
import { withDomainLock } from "../../model/domain/define.ts";
import { readMetadata, writeMetadata } from "../../model/domain/metadata.ts";
import { readDefinition } from "../../model/domain/read.ts";
import { domainOf } from "../../model/machine.ts";

export async function mark(
  client: Client,
  request: MachineRequest & { readonly mark: string },
): Promise<void> {
  const session = openSession(client, request);
  const domain = domainOf(request.machine);
  return withDomainLock(session, domain, async () => {
    const [definition, persistent] = await Promise.all([
      readDefinition(session, domain),
      session.call("domainIsPersistent", { domain }),
    ]);
    const stored = readMetadata(definition);
    if (needsMark(stored.mark, request))
      await writeMetadata(session, domain, { ...stored, mark: request.mark }, persistent);
  });
}
