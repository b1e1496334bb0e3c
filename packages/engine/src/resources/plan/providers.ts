import { type JsonObject, pickMembers } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import type { Observation } from "../observe/observation.ts";
import { withoutLogin } from "../wanted/inputs.ts";
import type { WantedSet } from "../wanted/load.ts";
import { safeToShow } from "../wanted/shown.ts";
import type { PlanProvider } from "./plan.ts";

/** What a reviewer cannot learn from the files about the providers that were asked. */
export function providersOf(
  session: Session,
  wantedSet: WantedSet,
  observation: Observation,
): Record<string, PlanProvider> {
  const secrets = new Set(session.config.secrets);
  function fromSdb(id: string): JsonObject | undefined {
    const checked = wantedSet.providers.get(id);
    if (!checked) return undefined;
    const hidden = pickMembers(withoutLogin(checked.provider.settings.values, checked), (_, value) =>
      secrets.has(String(value)),
    );
    const { keys } = checked;
    const shown = Object.entries(hidden).map(([key, value]) => [key, safeToShow(session, keys, key, value)]);
    return shown.length > 0 ? Object.fromEntries(shown) : undefined;
  }
  return Object.fromEntries(
    [...observation.providers.values()].map(({ id, scope }) => [id, { scope, settings: fromSdb(id) }]),
  );
}
