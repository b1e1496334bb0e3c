import * as z from "zod";
import type { Account, Dialect } from "../model/dialects/dialect.ts";
import { dialectOf } from "../model/dialects/index.ts";
import { readUsers } from "../model/read.ts";
import { type User, users } from "../model/values.ts";
import { isLogin } from "../settings.ts";
import { asJson, managed, TESTING, withoutEmpty } from "./managed.ts";

/** The fields that differ. One that was left out, like an empty password, is not managed. */
function differences(name: string, want: User, have: Account, dialect: Dialect["users"] | undefined): User {
  const { level, password, sshkeys } = want;
  const keySet = (keys: readonly string[]): string =>
    [...new Set(keys.map((key) => dialect?.keyAsRead?.(key) ?? key))].sort().join("\n");
  return {
    ...(level !== undefined && (dialect?.levelAsRead?.(level, name) ?? level) !== have.level && { level }),
    ...(password && password !== have.password && { password }),
    ...(sshkeys && (dialect?.hidesKeys || keySet(sshkeys) !== keySet(have.sshkeys)) && { sshkeys }),
  };
}

export const netusers = managed({
  doc: "Makes the local accounts exactly those given, but never removes the one that is logged in.",
  args: z
    .object({
      users: users.optional().describe("Each account's level, password hash and sshkeys"),
      defaults: users.optional().describe("More accounts, which `users` overrides by name"),
    })
    .transform(({ users, defaults }) => ({ ...defaults, ...users }))
    .refine((all) => Object.keys(all).length > 0, {
      error: "refusing to remove every account: list at least one",
    }),
  says: {
    converged: "Users already configured as needed.",
    pending: TESTING,
    applied: "Configuration updated!",
    cannotRead: "Cannot retrieve users from the device",
    cannotWrite: "Cannot update the users configuration",
  },
  async plan(client, operation, wanted) {
    const dialect = dialectOf(client)?.users;
    const { settings } = client.device;
    const current = await readUsers(client, operation);
    const added = Object.fromEntries(Object.entries(wanted).filter(([name]) => !current[name]));
    const updated = withoutEmpty(
      Object.fromEntries(
        Object.entries(wanted).map(([name, want]) => {
          const have = current[name];
          return [name, have ? differences(name, want, have, dialect) : {}];
        }),
      ),
    );
    const unlisted = Object.entries(current).filter(([name]) => !Object.hasOwn(wanted, name));
    const removed = Object.fromEntries(
      unlisted
        .filter(([name]) => !isLogin(settings, name) && !dialect?.permanent?.includes(name))
        .map(([name, { level, password, sshkeys }]) => [name, { level, password, sshkeys }]),
    );
    const keptLogin = unlisted.map(([name]) => name).find((name) => isLogin(settings, name));
    return {
      changes: asJson({ added, updated, removed }),
      edits: [
        { do: "setUsers", users: { ...added, ...updated }, current },
        { do: "deleteUsers", names: Object.keys(removed) },
      ],
      note: keptLogin
        ? `${keptLogin} is not listed, and is kept because it is the account that logs in.`
        : undefined,
    };
  },
});
