import type { JsonObject, Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { unsupported } from "../api/errors.ts";
import { renderDriverTemplate } from "./config/templates.ts";
import {
  type Accounts,
  type Association,
  type Communities,
  type NtpKind,
  SNMP_FIELDS,
} from "./dialects/dialect.ts";
import { DIALECTS, dialectOf } from "./dialects/index.ts";
import { guardLogin } from "./lockout.ts";
import type { Probes, Snmp, User } from "./values.ts";

/** A change to make, in no vendor's words. */
export type Edit =
  | { readonly do: "setNtp" | "deleteNtp"; readonly kind: NtpKind; readonly associations: Association[] }
  | { readonly do: "setSnmp" | "deleteSnmp"; readonly snmp: Snmp; readonly current?: Communities }
  | { readonly do: "setUsers"; readonly users: Readonly<Record<string, User>>; readonly current: Accounts }
  | { readonly do: "deleteUsers"; readonly names: readonly string[] }
  | { readonly do: "setProbes" | "deleteProbes" | "scheduleProbes"; readonly probes: Probes };

/** One text for all the edits, since on ios a second load would overwrite the first. */
export async function renderEdits(
  client: Client,
  operation: Operation,
  edits: readonly Edit[],
): Promise<string> {
  const { settings } = client.device;
  for (const edit of edits) if (edit.do === "deleteUsers") guardLogin(settings, edit.names);
  const lines: string[] = [];
  for (const edit of edits) {
    if (dialectOf(client)) lines.push(...linesOf(settings.driver, edit));
    else if (!isEmpty(edit)) lines.push(await renderDriverTemplate(client, operation, ...templateOf(edit)));
  }
  return lines.map((line) => `${line}\n`).join("");
}

export function linesOf(driver: string, edit: Edit): string[] {
  const { ntp, snmp, users, probes } = DIALECTS.get(driver) ?? unsupported(`There is no text for ${driver}`);
  switch (edit.do) {
    case "setNtp":
      return edit.associations.flatMap((each) => ntp.set(edit.kind, each));
    case "deleteNtp":
      return edit.associations.flatMap((each) => ntp.delete(edit.kind, each));
    case "setSnmp":
      return [
        ...SNMP_FIELDS.flatMap((field) => (edit.snmp[field] ? snmp.set(field, edit.snmp[field]) : [])),
        ...Object.entries(edit.snmp.community ?? {}).flatMap(([name, each]) =>
          snmp.setCommunity(name, each, edit.current?.get(name)),
        ),
      ];
    case "deleteSnmp":
      return [
        ...SNMP_FIELDS.flatMap((field) => (edit.snmp[field] ? snmp.delete(field) : [])),
        ...Object.keys(edit.snmp.community ?? {}).flatMap((name) => snmp.deleteCommunity(name)),
      ];
    case "setUsers":
      return Object.entries(edit.users).flatMap(([name, user]) => users.set(name, user, edit.current[name]));
    case "deleteUsers":
      return edit.names.flatMap((name) => users.delete(name));
    default:
      return Object.entries(edit.probes).flatMap(([probe, tests]) => {
        if (!probes) unsupported(`Probes can be configured on junos and iosxr, not on ${driver}`);
        if (edit.do === "setProbes") return probes.set(probe, tests);
        return edit.do === "deleteProbes" ? probes.delete(probe, Object.keys(tests)) : probes.schedule(probe);
      });
  }
}

/** NAPALM's name for the edit's template, and the variables that it takes. */
function templateOf(edit: Edit): [string, JsonObject] {
  switch (edit.do) {
    case "setNtp":
    case "deleteNtp": {
      const addresses = edit.associations.map(({ address }) => address);
      return [`${edit.do === "setNtp" ? "set" : "delete"}_ntp_${edit.kind}`, { [edit.kind]: addresses }];
    }
    case "setSnmp":
    case "deleteSnmp":
      return [edit.do === "setSnmp" ? "snmp_config" : "delete_snmp_config", edit.snmp as JsonObject];
    case "setUsers":
      return ["set_users", { users: edit.users as JsonObject }];
    case "deleteUsers":
      return ["delete_users", { users: Object.fromEntries(edit.names.map((name) => [name, {}])) }];
    default:
      return [edit.do.replace("Probes", "_probes"), { probes: edit.probes as JsonObject }];
  }
}

/** A driver need not ship the template for an edit that has nothing in it. */
function isEmpty(edit: Edit): boolean {
  return Object.values(templateOf(edit)[1]).every((value) => Object.keys(value ?? {}).length === 0);
}
