import * as z from "zod";
import type { Account, Dialect } from "../model/dialects/dialect.ts";
import { dialectOf } from "../model/dialects/index.ts";
import { isLogin } from "../model/lockout.ts";
import { readUsers } from "../model/read.ts";
import { type User, users } from "../model/values.ts";
import {
  asJson,
  filterValues,
  isBlank,
  managed,
  mapValues,
  TESTING,
  unlessBlank,
  withoutEmpty,
} from "./managed.ts";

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
      users: unlessBlank(users).describe("Each account's level, password hash and sshkeys"),
      defaults: unlessBlank(users).describe("More accounts, which `users` overrides by name"),
    })
    .transform(({ users, defaults }) => ({ ...defaults, ...users })),
  lacks: (all) => isBlank(all) && "Refusing to remove every account: list at least one",
  comments: {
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
    const added = filterValues(wanted, (_, name) => !current[name]);
    const updated = withoutEmpty(
      mapValues(wanted, (want, name) =>
        current[name] ? differences(name, want, current[name], dialect) : {},
      ),
    );
    const unlisted = filterValues(current, (_, name) => !Object.hasOwn(wanted, name));
    const removed = mapValues(
      filterValues(unlisted, (_, name) => !isLogin(settings, name) && !dialect?.permanent?.includes(name)),
      ({ level, password, sshkeys }) => ({ level, password, sshkeys }),
    );
    const login = Object.keys(unlisted).find((name) => isLogin(settings, name));
    return {
      changes: asJson({ added, updated, removed }),
      edits: [
        { do: "setUsers", users: { ...added, ...updated }, current },
        { do: "deleteUsers", names: Object.keys(removed) },
      ],
      note: login && `${login} is not listed, and is kept because it is the account that logs in.`,
    };
  },
});
