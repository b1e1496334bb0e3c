import { expect, test } from "vitest";
import { accountsRemoved } from "../src/model/lockout.ts";

const RUNNING = "username admin secret 5 x\nip ssh pubkey-chain\n  username keys\n";
const removed = (driver, staged) =>
  accountsRemoved(
    { driver, username: "admin" },
    { text: "", diff: "", replace: false, running: async () => RUNNING, ...staged },
  );
const USER = "user admin {\n-        class super-user;\n-    }";

test.each([
  ["junos", { diff: `[edit system login]\n-    ${USER}` }],
  ["junos", { diff: `[edit]\n-  system {\n-    ntp {\n-    }\n-    login {\n-    ${USER}\n-    }\n-  }` }],
  ["junos", { diff: `[edit groups all system login]\n-    ${USER}` }],
  ["junos", { diff: "[edit system login]\n!    inactive: user admin { ... }" }],
  ["junos", { diff: "[edit system]\n!   inactive: login { ... }" }],
  ["eos", { diff: "-username admin secret 5 x\n+no username admin" }],
  ["eos", { diff: "-username admin secret 5 x\n+username ADMIN secret 5 x" }],
  ["iosxr", { diff: "@@ -1,3 +1 @@\n-username admin\n- group root-lr\n-!" }],
  ["iosxr", { diff: "-  username admin\n-   group root-lr", text: "hostname r1", replace: true }],
  ["ios", { text: "username admin secret 5 y\n  no user admin privilege 15\r\n" }],
  ["ios", { text: "ip ssh pubkey-chain\n  username admin", replace: true }],
  ["ios", { text: "hostname r1\n  no username admin" }],
  ["nxos", { text: "no username admin" }],
  ["nxos_ssh", { text: "username admin sshkey ssh-rsa AAAA", replace: true }],
])("%s: %o removes admin", async (driver, staged) => {
  expect(await removed(driver, staged)).toEqual(["admin"]);
});

test.each([
  [
    "junos",
    { diff: '[edit system login user admin authentication]\n-   encrypted-password "x"; ## SECRET-DATA' },
  ],
  [
    "junos",
    { diff: `[edit system login]\n-    ${USER}\n[edit groups all system login]\n+    user admin {\n+    }` },
  ],
  ["junos", { diff: "[edit system login]\n!    user admin { ... }" }],
  ["junos", { diff: `[edit snmp v3 usm local-engine]\n-    ${USER}` }],
  ["junos", { diff: `[edit system syslog]\n-    ${USER}` }],
  ["eos", { diff: "-username admin secret 5 x\n+username admin secret 5 y" }],
  ["eos", { diff: "-username admin ssh-key ssh-rsa AAAA" }],
  ["eos", { text: "no username admin" }],
  ["iosxr", { diff: " username admin\n- secret 5 x\n+ secret 5 y" }],
  ["iosxr", { diff: "-  username admin", text: "username admin\n secret 5 y", replace: true }],
  ["ios", { text: "no username admin\nusername admin secret 5 x" }],
  ["ios", { text: "ip ssh pubkey-chain\n no username admin\nno username remote" }],
  ["ios", { text: "username admin secret 5 y", replace: true }],
  ["nxos", { text: "no username admin role priv-1\nno username admin sshkey" }],
])("%s: %o removes nobody", async (driver, staged) => {
  expect(await removed(driver, staged)).toEqual([]);
});
