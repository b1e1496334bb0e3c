// Accounts that NAPALM's getters misread or miss.
import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test } from "vitest";
import { ios } from "../src/model/dialects/ios.ts";
import { iosxr } from "../src/model/dialects/iosxr.ts";
import { nxos } from "../src/model/dialects/nxos.ts";
import { linesOf } from "../src/model/edits.ts";
import { createHost, python } from "./support.ts";

const ED = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 old@example.net";
const NEW_ED = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE6 new@example.net";
const blank = { level: 0, password: "", sshkeys: [] };

describeWith([python], "accounts on a device", () => {
  const { start } = createHost();

  /** The running lines that match, once the state has been applied. It checks for itself that it converged. */
  async function after(vendor, config, users, pattern) {
    const { sim, state } = await start(vendor, { device: { config: config.join("\n") } });
    const outcome = await state("netusers.managed", { users });
    const text = sim.runningCommands?.() ?? sim.runningConfig();
    expect.soft(outcome.result, outcome.comment).toBe(true);
    return text.split("\n").filter((line) => pattern.test(line));
  }

  test("eos keeps how an account logs in, revokes any key, and opens no new account", async () => {
    const config = [
      "username robot privilege 1 role network-operator shell /bin/bash secret *",
      `username robot ssh-key ${ED}`,
      `username robot ssh-key secondary ${NEW_ED}`,
      "username ops secret sha512 $6$a$b",
      `username ops ssh-key ${ED}`,
      `username ops ssh-key secondary ${NEW_ED}`,
      "username guest nopassword",
    ];
    const users = {
      robot: { level: 5, sshkeys: [] },
      ops: { level: 7, sshkeys: [NEW_ED] },
      guest: { password: "$6$c$d" },
      fresh: {},
    };
    expect(await after("eos", config, users, /^username (?!admin)/)).toEqual([
      "username robot privilege 5 role network-operator shell /bin/bash secret *",
      "username ops privilege 7 secret sha512 $6$a$b",
      `username ops ssh-key ${NEW_ED}`,
      "username guest secret sha512 $6$c$d",
      "username fresh secret *",
    ]);
  });

  test("ios lists accounts that have no hash", async () => {
    const config = ["backdoor privilege 15 nopassword", "bare privilege 15", "ops privilege 15 nopassword"];
    const lines = config.map((line) => `username ${line}`);
    expect(await after("ios", lines, { ops: { password: "$9$a$b" } }, /^username (?!admin)/)).toEqual([
      "username ops privilege 15 secret 9 $9$a$b",
    ]);
  });

  test("junos revokes an ed25519 key, also from a root with no password", async () => {
    const config = [
      "set system login user ops class operator",
      `set system login user ops authentication ssh-ed25519 "${ED}"`,
      `set system root-authentication ssh-ed25519 "${ED}"`,
      "delete system root-authentication encrypted-password",
    ];
    const users = { ops: { sshkeys: [] }, root: { sshkeys: [NEW_ED] } };
    expect(await after("junos", config, users, /ed25519/)).toEqual([
      `set system root-authentication ssh-ed25519 "${NEW_ED}"`,
    ]);
  });
});

describe("accounts in text", () => {
  const change = (vendor, current, ops) => linesOf(vendor, { do: "setUsers", users: { ops }, current });

  test.each([[[]], [["privilege 15 secret sha512 <removed>"]]])(
    "eos never guesses a login from %j",
    (lines) => {
      expect(() => change("eos", { ops: { ...blank, lines } }, { level: 1 })).toThrow("how ops logs in");
    },
  );

  test("ios reads past other options, and a key with a long comment", () => {
    const text = `username ops privilege 7 view NOC secret 9 $9$a$b
username ops autocommand show privilege 15
  username ops
   key-hash ssh-rsa 0A1B my old laptop
  username remote
   key-hash ssh-rsa 2C3D`;
    expect(ios.users.amend.accounts(text, {})).toEqual({
      ops: { level: 7, password: "$9$a$b", sshkeys: ["ssh-rsa 0A1B my old laptop"] },
    });
  });

  test("nxos lists every account, and a lower level takes away each higher role", () => {
    const text = `username ops password 5 $5$a$b expire 2030-01-01 role priv-15
username ops role network-operator
username ops sshkey ssh-rsa AAAA
username bare password 5 $5$c$d
username bare sshkey ssh-rsa BBBB`;
    const current = nxos.users.amend.accounts(text, { "ops expire 2030-01-01": blank });
    expect(Object.keys(current)).toEqual(["ops", "bare"]);
    expect(current.ops).toMatchObject({ level: 15, password: "$5$a$b", sshkeys: ["ssh-rsa AAAA"] });
    expect(change("nxos", current, { level: 3 })).toEqual([
      "username ops role priv-3",
      "no username ops role priv-15",
      "no username ops role network-operator",
    ]);
  });

  test("iosxr counts every group, and keeps those that are no level", () => {
    const read = (...groups) =>
      iosxr.users.amend.accounts(
        `username ops2\n secret 5 $1$x\n!\nusername ops\n group ${groups.join("\n group ")}\n secret 5 $1$y\n!\n`,
        { ops: blank },
      );
    const current = read("operator", "root-lr");
    expect(current.ops).toMatchObject({ level: 15, password: "$1$y" });
    expect(change("iosxr", current, { level: 5 }).join("|")).toBe(
      "username ops| no group root-lr| group operator|!",
    );
    const supported = read("root-lr", "cisco-support");
    expect(change("iosxr", supported, { level: 15 })).toEqual(["username ops", "!"]);
    expect(() => change("iosxr", supported, { level: 5 })).toThrow("cisco-support");
  });
});
