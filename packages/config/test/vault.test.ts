import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { freePort } from "@spindrift/lab/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { type Consul, startConsul, startVault, storePrograms, type Vault } from "@spindrift/lab/stores";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { describeConfig, loadConfig, renderTemplate } from "../src/index.ts";
import { load, lookUp } from "./support.ts";

async function serve(answer: RequestListener): Promise<{ url: string; port: number }> {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port };
}

const masterWith = (block: object): string =>
  `safe: {driver: vault}\nosenv: {driver: env}\nvault: ${JSON.stringify(block)}\n`;

describeWith([storePrograms], "Vault", () => {
  let vault: Vault;
  let reader: string;
  let approle: object;
  const master = (more = {}): string =>
    masterWith({ url: vault.url, verify: vault.caFile, auth: { method: "token", token: reader }, ...more });
  const liveTokens = async (): Promise<number> =>
    (await vault.api("GET", "auth/token/accessors?list=true")).data.keys.length;

  async function role(name: string, settings = {}): Promise<object> {
    const path = `auth/approle/role/${name}`;
    await vault.api("POST", path, { token_policies: ["reader"], ...settings });
    const { role_id } = (await vault.api("GET", `${path}/role-id`)).data;
    const { secret_id } = (await vault.api("POST", `${path}/secret-id`, {})).data;
    return { method: "approle", role_id, secret_id };
  }

  function recording(): () => string[] {
    const before = vault.requests().length;
    return () => vault.requests().slice(before);
  }

  beforeAll(async () => {
    vault = await startVault();
    await vault.api("POST", "sys/mounts/team/old", { type: "kv" });
    await vault.api("POST", "sys/mounts/team/new", { type: "kv-v2" });
    await vault.api("POST", "sys/auth/approle", { type: "approle" });
    const paths = ["secret/data/vm", "secret/data/vm/*", "secret/data/apps/*", "team/*"];
    const policy = paths.map((path) => `path "${path}" { capabilities = ["read"] }`).join("\n");
    await vault.api("PUT", "sys/policy/reader", { policy });
    const secrets = {
      vm: { password: "hunter #22", size: 20, disks: ["a", "b"], none: null },
      "apps/a b#c": { k: "odd" },
      "apps/flags": { optional: "its own" },
      "apps/gone": { k: "v" },
      hidden: { k: "v" },
    };
    for (const [path, data] of Object.entries(secrets))
      await vault.api("POST", `secret/data/${encodeURIComponent(path)}`, { data });
    await vault.api("DELETE", "secret/data/apps/gone");
    await vault.api("POST", "team/old/db", { user: "one", data: "plain", id: 2 ** 62 });
    await vault.api("POST", "team/new/data/db", { data: { user: "two" } });
    reader = (await vault.api("POST", "auth/token/create", { policies: ["reader"], no_default_policy: true }))
      .auth.client_token;
    approle = await role("usual");
  }, 120_000);
  afterAll(() => vault?.close());

  test("each form of an address gives its value, or says why not", async () => {
    const cases = {
      "secret/vm/password": "hunter #22",
      "secret/vm?password": "hunter #22",
      "/secret/data/vm/size": 20,
      "secret/vm/disks": ["a", "b"],
      "secret/apps/a b#c/k": "odd",
      "team/old/db/user": "one",
      "team/old/db?data": "plain",
      "team/old/db/id": "4611686018427388000",
      "team/new/db/user": "two",
      "team/new/db": { user: "two" },
      "team/new/db/": { user: "two" },
      "secret/apps/flags?optional": "its own",
      "secret/vm/other?optional": null,
      "secret/vm?other?default=x": "x",
      "secret/vm/none?optional": null,
      "secret/apps/no/k?optional": null,
      "secret/apps/gone/k?optional": null,
      "secret/vm/pasword": /is not set \| The secret secret\/vm has no key "pasword", but has "password"/,
      "secret/apps/no/k": /is not set \| Vault has no secret at secret\/apps\/no/,
      "team/old/no/k": /no secret at team\/old\/no/,
      "secret/hidden/k?optional": /denies this token the path secret\/hidden/,
      "secret/hidden?optional": /denies this token the path secret\/hidden/,
      "sekret/vm/password?optional": /denies this token the path sekret\/vm/,
      "team/none/x/k?optional": /answered 404: no handler for route/,
      "secret/../sys/policy/k": /a step that is \. or \.\./,
      password: /names no key after its path/,
    };
    await lookUp({ master: master() }, "safe", cases);
  });

  test("the block may have the extension's spelling, stand in the main file, and hold addresses", async () => {
    const server = { url: `${vault.url}/`, verify: readFileSync(vault.caFile, "utf8") };
    const cloud = masterWith({ server, auth: { token: "sdb://osenv/T" }, keys: ["sdb://osenv/UNSET"] });
    const map = "web: [a: {password: sdb://safe/secret/vm/password}]";
    const { said, values, config, set } = await load({ cloud, map }, { T: `${reader}\n` });
    await config.stores.close();
    expect([said, values]).toEqual([[], expect.objectContaining({ password: "hunter #22" })]);
    expect(JSON.stringify(values)).not.toContain(reader);
    expect(JSON.stringify(describeConfig(config, set))).not.toContain("hunter");
    expect([...config.credentials, ...set.credentials]).toEqual([`${reader}\n`, "hunter #22"]);
  });

  test("a command logs in once, reads each path once, and revokes its token", async () => {
    const [before, asked] = [await liveTokens(), recording()];
    const { said, config } = await load({
      master: master({ auth: approle }),
      "cloud.providers": "pve: {driver: proxmox, password: sdb://safe/secret/vm/password}",
      "cloud.profiles": "web: {provider: pve, size: {{ salt['sdb.get']('sdb://safe/secret/vm/size') }} }",
      map: "web: [a: {x: sdb://safe/secret/vm/disks}, b: {x: sdb://safe/secret/apps/flags/optional}]",
    });
    expect([said, await config.stores.close()]).toEqual([[], []]);
    expect(asked()).toEqual([
      "auth/approle/login",
      "sys/internal/ui/mounts/secret/vm",
      "secret/data/vm",
      "secret/data/apps/flags",
      "auth/token/revoke-self",
    ]);
    expect(await liveTokens()).toBe(before);
  });

  test.each([{ token_num_uses: 1 }, { token_type: "batch" }])("a role with %j serves", async (settings) => {
    const auth = await role(Object.keys(settings).join(), settings);
    const before = await liveTokens();
    const cases = { "secret/vm/size": 20, "team/old/db/user": "one", "team/new/db/user": "two" };
    await lookUp({ master: master({ auth }) }, "safe", cases);
    await expect.poll(liveTokens).toBe(before);
  });

  test("a process that stays up sees new values, and logs in again when its token is gone", async () => {
    const { config } = await load({ master: master({ auth: approle }) });
    const lasting = { ...config, stores: config.stores.afresh("reader") };
    const source = "{{ salt['sdb.get']('sdb://safe/team/old/turn/n') }}";
    const asked = recording();
    for (const n of ["1", "2", "3"]) {
      await vault.api("POST", "team/old/turn", { n });
      if (n === "3") await vault.api("PUT", "sys/leases/revoke-prefix/auth/approle", { sync: true });
      expect(await renderTemplate(lasting, { name: "t", source })).toBe(n);
    }
    expect(await config.stores.close()).toEqual([]);
    expect(asked().filter((path) => path.endsWith("login"))).toHaveLength(2);
  });

  test("a wrapped token serves one command", async () => {
    const { wrap_info } = await vault.api("POST", "auth/token/create", { policies: ["reader"] }, "1m");
    const files = { master: master({ auth: { method: "wrapped_token", token: wrap_info.token } }) };
    await lookUp(files, "safe", { "secret/vm/size": 20, "team/old/db/user": "one" });
    await lookUp(files, "safe", { "secret/vm/size": /refuses the wrapped token: .* unwrapped once/ });
  });

  test.each([
    [() => ({ verify: null }), /certificate of https:\S+ is not trusted .* Set `verify`/],
    [() => ({ verify: "no.pem" }), /no\.pem/],
    [() => ({ verify: "master" }), /master holds no certificate/],
    [() => ({ url: vault.url.replace("https", "http"), verify: "unused.pem" }), /expects HTTPS/],
    [() => ({ url: "vault:8200" }), /"url" in the vault block: expected an address/],
    [() => ({ auth: { token: "hvs.wrong-token" } }), /denies the token: it is wrong, has expired/],
    [
      () => ({ auth: { token: "sdb://osenv/T" } }),
      /"auth.token" cannot be used: sdb:\/\/osenv\/T is not set/,
    ],
    [() => ({ auth: { token: "sdb://safe/a/b" } }), /sdb:\/\/safe\/a\/b is needed to reach its own store/],
    [() => ({ auth: { method: "ldap" } }), /expected the method token, wrapped_token or approle/],
    [
      () => ({ auth: { ...approle, secret_id: "wrong" } }),
      /refuses the AppRole login: invalid role or secret ID/,
    ],
  ])("a store that cannot be reached is never taken for a missing value: %#", async (block, cause) => {
    await lookUp({ master: master(block()) }, "safe", { "secret/vm/size?optional": cause });
  });

  test("only what is in use is read from the master file and the pillar", async () => {
    const asked = recording();
    const files = {
      master: `${master()}pillar_roots: {base: [pillar]}\ngit: sdb://safe/team/old/git/k\nteam: sdb://safe/team/new/db`,
      "pillar/top.sls": "base: {'*': [all]}",
      "pillar/all.sls":
        "mail: sdb://safe/team/old/mail/k\nvm: sdb://safe/secret/vm\ndb: [sdb://safe/team/old/db/user]",
      "db.j2": "{% set user = pillar.db[0] %}",
      map: `{% from 'db.j2' import user %}
web: [a: {x: [{{ salt['pillar.get']('vm:size') }}, {{ user }}, {{ opts.team.user }}, {{ 'mail' in pillar }}]}]`,
    };
    const { said, values, config } = await load(files);
    await config.stores.close();
    expect([said, values.x]).toEqual([[], [20, "one", "two", true]]);
    expect(asked().join()).not.toMatch(/git|mail/);
  });

  test("a sealed Vault blocks only what reads it, and an offline load asks nothing", async () => {
    const providers =
      "pve: {driver: proxmox}\nec2: {driver: ec2, key: 'sdb://safe/secret/vm/password?optional'}";
    const files = { master: master(), "cloud.providers": providers };
    await vault.api("PUT", "sys/seal");
    const { problems, config, directory } = await load(files).finally(vault.unseal);
    await config.stores.close();
    expect(problems).toMatchObject([
      { message: expect.stringMatching(/is sealed/), subject: { kind: "value" } },
    ]);
    const offline = await loadConfig({ directory, offline: true });
    expect(offline.problems).toMatchObject([
      { message: expect.stringMatching(/was not read from its store/) },
    ]);
  });
});

test("a token follows a redirect only to a listed node", async () => {
  const seen: unknown[] = [];
  const active = await serve(({ url, headers }, reply) => {
    seen.push([headers["x-vault-token"], headers["x-vault-namespace"]]);
    reply.end(JSON.stringify({ data: url.includes("mounts") ? { path: "kv/" } : { k: "v" } }));
  });
  const standby = await serve(({ url }, reply) => reply.writeHead(307, { location: active.url + url }).end());
  const files = (url_alts: string[]) => ({
    master: masterWith({
      server: { url: standby.url, url_alts, namespace: "ops" },
      auth: { token: "t0ken" },
    }),
  });
  await lookUp(files([]), "safe", { "kv/a/k": /redirects to http:\S+, which was sent nothing/ });
  expect(seen).toEqual([]);
  await lookUp(files([active.url]), "safe", { "kv/a/k": "v" });
  expect(seen.at(-1)).toEqual(["t0ken", "ops"]);
});

test("a server that is down, silent or something else is named", async () => {
  const down = `http://127.0.0.1:${await freePort()}`;
  const silent = await serve(() => undefined);
  const other = await serve((_, reply) => reply.writeHead(404).end("<h1>Not found</h1>"));
  const files = (url: string, read_timeout = 15) => ({
    master: `${masterWith({ url, auth: { token: "t" }, client: { read_timeout } })}kv: {driver: consul, port: ${other.port}}`,
  });
  await Promise.all([
    lookUp(files(down), "safe", { "a/b/c?optional": /Cannot connect to http:\S+ connect ECONNREFUSED/ }),
    lookUp(files(silent.url, 0.1), "safe", { "a/b/c?optional": /No answer to .* within 0.1 s/ }),
    lookUp(files(other.url), "safe", { "a/b/c?optional": /answered 404/ }),
    lookUp(files(other.url), "kv", { "a?optional": /answered 404/ }),
  ]);
});

describeWith([storePrograms], "Consul", () => {
  let consul: Consul;
  const files = (more = {}) => ({
    master: `kv: ${JSON.stringify({ driver: "consul", host: "127.0.0.1", port: consul.port, ...more })}`,
  });
  beforeAll(async () => {
    consul = await startConsul();
    const values = { "images/d%C3%A9b%20ian": "ami-ü", count: "007", empty: "", raw: Uint8Array.of(255) };
    for (const [key, value] of Object.entries(values)) await consul.put(key, value);
  }, 120_000);
  afterAll(() => consul?.close());

  test("a value is its text", async () => {
    await lookUp(files({ token: consul.token, dc: "dc1", consistency: "stale" }), "kv", {
      "images/déb ian": "ami-ü",
      count: "007",
      "empty?optional": null,
      "images?default=x": "x",
      missing: /is not set \| Put missing in Consul/,
      raw: /not UTF-8/,
    });
    const env = { CONSUL_HTTP_ADDR: `127.0.0.1:${consul.port}`, CONSUL_HTTP_TOKEN: consul.token };
    await lookUp(files({ host: null, port: null }), "kv", { count: "007" }, env);
  });

  test("a refusal is no missing value", async () => {
    await lookUp(files(), "kv", { "count?optional": /denies a request with no token/ });
    await lookUp(files({ token: "wrong" }), "kv", { "count?optional": /denies this token: ACL not found/ });
    await lookUp(files({ token: consul.token, dc: "dc2" }), "kv", {
      "count?optional": /No path to datacenter/,
    });
  });
});
