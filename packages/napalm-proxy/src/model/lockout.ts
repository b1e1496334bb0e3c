// A change that removed the account that logs in could never be undone.
import { DriverError } from "@spindrift/core";
import type { Settings } from "../settings.ts";
import { DIALECTS } from "./dialects/index.ts";
import { removedInDiff, type Staged } from "./dialects/removals.ts";

/** ios, for one, ignores case in the name that logs in. */
export function isLogin({ username }: Settings, account: string): boolean {
  return account.toLowerCase() === username.toLowerCase();
}

export function accountsRemoved({ driver, username }: Settings, staged: Staged): Promise<string[]> {
  return (DIALECTS.get(driver)?.users.removedBy ?? removedInDiff)(staged, username);
}

export function guardLogin(settings: Settings, removed: readonly string[]): void {
  if (removed.length > 0 && settings.username === "") {
    throw new DriverError("fatal", `Refusing to remove ${removed.join(", ")}: the login may be among them`, {
      hint: "Set username in the device's proxy mapping, rather than leave it to SSH's configuration.",
    });
  }
  const login = removed.find((name) => isLogin(settings, name));
  if (!login) return;
  throw new DriverError("fatal", `Refusing to remove ${login}, the account that is logged in`, {
    hint: "Keep it in the configuration, or log in with another account first.",
  });
}
