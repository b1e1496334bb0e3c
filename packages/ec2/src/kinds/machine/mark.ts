import { DriverError, type MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { placeOf, watchInstance } from "../../model/instances.ts";
import { MARK_TAG, setTags } from "../../model/tags.ts";

/** A read can lag behind our own last write, so a mark must differ this often to be someone else's. */
const LOOKS_BEFORE_CONFLICT = 3;

/** EC2 has no conditional write, so this compares first. The engine's leases cover the moment between. */
export async function mark(
  client: Client,
  request: MachineRequest & { readonly mark: string },
): Promise<void> {
  const { machine } = request;
  let looks = 0;
  const { tagSet } = await watchInstance(client, request, "to show its mark", ({ tagSet }) => {
    if ([machine.mark, request.mark].includes(tagSet.get(MARK_TAG))) return true;
    if (++looks < LOOKS_BEFORE_CONFLICT) return false;
    throw new DriverError(
      "conflict",
      `The mark on ${machine.name} (${machine.id}) was changed by someone else`,
    );
  });
  // What it shows may be from before our own last write, such as a lease that is now to be taken off.
  const written = client.marks.get(machine.id) ?? request.mark;
  if (tagSet.get(MARK_TAG) === request.mark && written === request.mark) return;
  client.marks.set(machine.id, request.mark);
  await setTags(client, placeOf(request), machine.id, { [MARK_TAG]: request.mark });
}
