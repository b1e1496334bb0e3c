import { isJsonObject, type Json, type Masker, membersOf, objectOf } from "@spindrift/core";
import { maskSecretFields } from "../../runtime/secrets/secret-fields.ts";
import { type Entry, type Job, saysFailed } from "./job.ts";

/** Where Salt's functions and states say why they failed. */
const REASONS: readonly unknown[] = ["comment", "error", "message", "traceback"];

/** A function's result as its caller gets it: exact, but for secret fields and the reasons for failures. */
export function shownResult(
  { session: { masker, fieldMasker }, table }: Pick<Job, "session" | "table">,
  { verbatim, runsStates }: Pick<Entry, "verbatim" | "runsStates">,
  returned: Json,
): Json {
  const result = verbatim ? returned : maskSecretFields(fieldMasker, returned, table.settingKeys.secret);
  if (!runsStates || !isJsonObject(result)) return maskReason(masker, result);
  return objectOf(membersOf(result).map(({ key, value }) => ({ key, value: maskReason(masker, value) })));
}

function maskReason(masker: Masker, result: Json): Json {
  if (!isJsonObject(result) || !saysFailed(result)) return result;
  return objectOf(
    membersOf(result).map((member) =>
      REASONS.includes(member.key) ? { ...member, value: masker.json(member.value) } : member,
    ),
  );
}
