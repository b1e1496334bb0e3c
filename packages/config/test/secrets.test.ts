import { join } from "node:path";
import { expect, test } from "vitest";
import { isCredentialName, loadMap, renderTemplate } from "../src/index.ts";
import { credentialsIn } from "../src/pillar/secrets.ts";
import { load } from "./support.ts";

const master = "osenv: {driver: env}";

test("a value from sdb is a credential only if its key or its address is named like a secret", async () => {
  const { config, set } = await load(
    {
      master,
      "cloud.providers":
        "pve: {driver: proxmox, url: 'sdb://osenv/URL', token: 'sdb://osenv/T', note: 'sdb://osenv/ROOT_PW'}",
      map: "web: [a: {memory: {{ salt['sdb.get']('sdb://osenv/MEM') }}, x: {{ salt['sdb.get']('sdb://osenv/COMMUNITY') }} }]",
    },
    { URL: "https://pve", T: "t0ken", ROOT_PW: "r00t", MEM: "2048", COMMUNITY: "c0mm" },
  );
  expect([config.secrets, config.credentials]).toEqual([
    ["https://pve", "t0ken", "r00t"],
    ["t0ken", "r00t"],
  ]);
  expect([set.secrets, set.credentials]).toEqual([["2048", "c0mm"], ["c0mm"]]);
});

test("a pillar value that is named like a secret is a credential where a map uses it", async () => {
  const { config, directory } = await load({
    map: "web: [a: {x: {{ pillar.db.pw }}, y: {{ pillar.db.user }} }]",
  });
  const pillar = { db: { pw: "s3cret", user: "app" }, other: { pw: "unused" } };
  const { secrets, credentials } = await loadMap(config, join(directory, "map"), { pillar });
  expect([secrets, credentials]).toEqual([[], ["s3cret"]]);
});

test.each([
  ...["PVE_TOKEN_AMS", "dbPassword", "TAILSCALE_AUTHKEY", "BGP_KEY", "SSH_PRIVATE_KEY", "passwords:web1"].map(
    (name) => [name, true] as const,
  ),
  ...["DISK", "SSH_KEYS", "SSH_KEY", "AWS_ACCESS_KEY_ID", "TOKEN_FILE", "secrets:region", "BYPASS"].map(
    (name) => [name, false] as const,
  ),
])("sdb://store/%s is a credential: %s", (name, isCredential) => {
  expect(isCredentialName(name)).toBe(isCredential);
});

test("a value from sdb is a credential under a key that is named so, or if it is a private key", async () => {
  const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----";
  const map =
    "web:\n- a:\n    A_PW: sdb://osenv/A\n    B_PW: {{ salt['sdb.get']('sdb://osenv/B') }}\n    c: sdb://osenv/C";
  const { set } = await load({ master, map }, { A: "first", B: "second", C: KEY });
  expect(set.credentials.toSorted()).toEqual([KEY, "first", "second"]);
});

test("a template says which of the secrets that it reads are credentials", async () => {
  const { config } = await load({ master }, { SIZE: "large", PWD: "s3cret" });
  const told = new Map<string, boolean>();
  await renderTemplate(config, {
    source: "{{ salt['sdb.get']('sdb://osenv/SIZE') }} {{ salt['sdb.get']('sdb://osenv/PWD') }}",
    name: "boot.sh",
    conceal: (secret, isCredential) => void told.set(secret, isCredential),
  });
  expect(Object.fromEntries(told)).toEqual({ large: false, s3cret: true });
});

test("the name of an SNMP community is a credential, and that of a BGP community is not", () => {
  const pillar = {
    snmp: { community: { first: { contact: null }, config: {} } },
    community: { second: { mode: "ro" } },
    policy: { "set-community": { config: { options: null }, inline: { method: null } } },
  };
  expect(credentialsIn(pillar)).toEqual(["first", "second"]);
});
