import { join } from "node:path";
import { describeWith } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { startVault, storePrograms, type Vault } from "@spindrift/lab/stores";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cluster, project, proxyOf, SMALL } from "./support.ts";

describeWith([storePrograms], "with a provider's token in Vault", () => {
  let vault: Vault;
  const put = (data: object) => vault.api("POST", "secret/data/vm", { data });
  const count = (path: string): number => vault.requests().filter((each) => each.endsWith(path)).length;

  beforeAll(async () => {
    vault = await startVault();
    await vault.api("POST", "sys/auth/approle", { type: "approle" });
    await vault.api("PUT", "sys/policy/reader", { policy: 'path "secret/*" { capabilities = ["read"] }' });
    const role = { token_policies: ["reader"], role_id: "the-role", bind_secret_id: false };
    await vault.api("POST", "auth/approle/role/r", { ...role, token_bound_cidrs: ["127.0.0.1/32"] });
  }, 120_000);
  afterAll(() => vault?.close());

  async function site() {
    const { sim, provider } = await cluster();
    await vault.api("POST", "secret/data/lab", { data: { token: provider.token } });
    const block = { url: vault.url, verify: vault.caFile, auth: { method: "approle", role_id: "the-role" } };
    const files = {
      cloud: "deploy: False",
      master: JSON.stringify({ safe: { driver: "vault" }, vault: block, pillar_roots: {}, pki_dir: "pki" }),
      "cloud.providers": JSON.stringify({ lab: { ...provider, token: "sdb://safe/secret/lab/token" } }),
      "cloud.profiles": SMALL,
      map: "small: [web: {cipassword: sdb://safe/secret/vm/password}]",
    };
    return { sim, provider, ...project(files, { SPINDRIFT_RUNTIME_DIR: join(scratch(), "run") }) };
  }

  test("a saved plan holds no secret, and is applied only while Vault is open", async () => {
    const { run, directory, sim, provider } = await site();
    await put({ password: "first-word" });
    const { stdout } = await run("plan", "map", "--out", "json");
    for (const secret of [provider.token, "first-word", "the-role", "hvs."])
      expect(stdout).not.toContain(secret);
    writeFiles(directory, { "plan.json": stdout });

    await vault.api("PUT", "sys/seal");
    const refused = await run("apply", "--plan", "plan.json", "-y").finally(vault.unseal);
    expect([refused.code, refused.stderr, sim.writes()]).toEqual([
      2,
      expect.stringContaining("is sealed"),
      [],
    ]);

    await put({ password: "second-word" });
    const applied = await run("apply", "--plan", "plan.json", "-y");
    expect(applied.code, applied.stderr).toBe(0);
    expect(sim.writes().map(({ params }) => params.cipassword)).toContain("second-word");
    await run("cloud", "--list-providers");
    expect([count("login"), count("revoke-self")]).toEqual([3, 3]);
  });

  test("a proxy logs in once, sees a new value at its next call, and revokes its token at the end", async () => {
    const made = await site();
    const [logins, revoked] = [count("login"), count("revoke-self")];
    const proxy = await proxyOf(made);
    for (const size of ["small", "large"]) {
      await put({ size });
      const called = await made.run("call", "lab", "sdb.get", "sdb://safe/secret/vm/size", "--out", "json");
      expect(called.json()).toEqual({ lab: size });
    }
    proxy.child.kill("SIGTERM");
    await proxy.ended;
    expect([count("login") - logins, count("revoke-self") - revoked]).toEqual([1, 1]);
  });
});
