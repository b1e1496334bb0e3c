import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectTo, driver, sent, setUp, startSim } from "./support.ts";

const noSecret = { secret: undefined };
const noApplication = { secret: undefined, tenant: undefined, client_id: undefined };

describe("a client secret", () => {
  test("concurrent requests share one login, renewed five minutes early", async () => {
    const { sim, list, ping, logs, concealed } = await setUp();
    await list();
    sim.clock.advance(54 * 60_000);
    await ping();
    expect(sent(sim, "Token")).toHaveLength(1);
    sim.clock.advance(2 * 60_000);
    await ping();
    expect(sent(sim, "Token")).toHaveLength(2);
    expect(concealed.filter((secret) => secret.startsWith("sim."))).toHaveLength(2);
    for (const secret of concealed) expect(logs.join("\n")).not.toContain(secret);
  });

  test("a token that expires during polling is replaced", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web");
    sim.inject({ operation: "Operations_Get", before: sim.identity.expireTokens });
    expect((await ask("power", { machine: await one("web"), action: "stop" })).state).toBe("stopped");
    expect(sent(sim, "Token")).toHaveLength(2);
  });

  test.each([
    [{ secret: "wrong-secret" }, "AADSTS7000215"],
    [{ client_id: "nobody" }, "AADSTS700016"],
    [{ tenant: "elsewhere" }, "AADSTS90002"],
  ])("%o is denied with advice, and not tried again", async (settings, code) => {
    const { sim, list } = await setUp(settings);
    await expect(list()).rejects.toMatchObject({ kind: "denied", code, hint: expect.any(String) });
    expect(sim.requests).toHaveLength(1);
  });

  test("a missing secret is named, and no other login is tried", async () => {
    const sim = await startSim();
    await expect(connectTo(sim, noSecret)).rejects.toThrow("needs `secret`");
    expect(sim.requests).toEqual([]);
  });

  test("a cloud given by address publishes its login endpoint", async () => {
    const sim = await startSim();
    const custom = { cloud_environment: sim.url, resource_manager_url: undefined, authority_url: undefined };
    await (await connectTo(sim, custom)).ping();
    expect(sim.requests.map(({ operation }) => operation)).toEqual([
      "Endpoints",
      "Token",
      "Subscriptions_Get",
    ]);
  });
});

const openssl = program("openssl", "openssl");
describeWith([openssl], "a certificate", () => {
  function makeCertificate(...keyOptions) {
    const file = join(scratch(), "app.pem");
    const args = ["req", "-x509", "-newkey", "rsa:2048", "-subj", "/CN=app", "-keyout", "-", ...keyOptions];
    writeFileSync(file, execFileSync(openssl.path, args, { stdio: "pipe" }));
    return file;
  }

  test("signs an assertion that only its own application accepts", async () => {
    const client_certificate = makeCertificate("-passout", "pass:phrase");
    const settings = { ...noSecret, client_certificate, client_certificate_password: "phrase" };
    const { sim, ping } = await setUp(settings);
    await expect(ping()).rejects.toMatchObject({ kind: "denied", code: "AADSTS700027" });
    sim.principal.certificate = readFileSync(client_certificate, "utf8");
    await ping();
    expect(sim.requests.map(({ operation }) => operation)).toEqual(["Token", "Token", "Subscriptions_Get"]);

    const locked = await connectTo(sim, { ...noSecret, client_certificate });
    await expect(locked.ping()).rejects.toThrow("Cannot read client_certificate");
  });
});

test("workload identity reads its rotating file for each login", async () => {
  const sim = await startSim();
  const file = join(scratch(), "token");
  const env = {
    AZURE_FEDERATED_TOKEN_FILE: file,
    AZURE_TENANT_ID: sim.provider.tenant,
    AZURE_CLIENT_ID: sim.provider.client_id,
  };
  const { ping, concealed } = await connectTo(sim, noApplication, { env });
  for (const token of ["first.assertion", "second.assertion"]) {
    sim.principal.federatedToken = token;
    writeFileSync(file, `${token}\n`);
    sim.identity.expireTokens();
    await ping();
    expect(concealed).toContain(token);
  }
});

describe("managed identity", () => {
  test("two providers in one process each get their own token", async () => {
    const [first, second] = [await startSim(), await startSim()];
    second.identity.principals.push({ clientId: "assigned", managed: "user" });
    await (await connectTo(first, noApplication)).ping();
    await (await connectTo(second, { ...noApplication, client_id: "assigned" })).ping();
    expect(sent(first, "ManagedToken")).toHaveLength(1);
    expect(sent(second, "ManagedToken")).toMatchObject([
      { path: expect.stringContaining("client_id=assigned") },
    ]);
  });

  test("never goes through a proxy", async () => {
    const sim = await startSim();
    let tunnels = 0;
    const proxy = createServer().on("connect", (_, socket) => socket.destroy(void tunnels++));
    await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => proxy.close());
    const env = { http_proxy: `http://127.0.0.1:${proxy.address().port}` };
    await (await connectTo(sim, noApplication, { env })).ping();
    expect(tunnels).toBe(0);
  });

  test("App Service's endpoint is used with its header", async () => {
    const sim = await startSim();
    const seen = [];
    const service = createServer((request, response) => {
      seen.push(request.headers["x-identity-header"], request.url.split("&")[0]);
      const expires_on = String(Math.floor(sim.clock.now() / 1000) + 3600);
      response.end(JSON.stringify({ access_token: sim.identity.issue(sim.principal), expires_on }));
    });
    await new Promise((resolve) => service.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => service.close());
    const metadata_endpoint = `http://127.0.0.1:${service.address().port}/msi/token`;
    const env = { IDENTITY_ENDPOINT: metadata_endpoint, IDENTITY_HEADER: "proof" };
    await (await connectTo(sim, { ...noApplication, metadata_endpoint }, { env })).list();
    expect(seen).toEqual(["proof", "/msi/token?api-version=2019-08-01"]);
  });

  test("an unknown identity is denied with advice", async () => {
    const { ping } = await setUp({ ...noApplication, client_id: "nobody" });
    await expect(ping()).rejects.toMatchObject({
      kind: "denied",
      hint: expect.stringContaining("Outside Azure"),
    });
  });
});

describe("the az login", () => {
  async function withAz(script) {
    const sim = await startSim();
    const folder = scratch(script ? { az: `#!/bin/sh\n${script(sim)}\n` } : {});
    if (script) chmodSync(join(folder, "az"), 0o755);
    return {
      sim,
      folder,
      ...(await connectTo(sim, { ...noApplication, auth: "cli" }, { env: { PATH: folder } })),
    };
  }

  test("asks once, for this cloud and subscription", async () => {
    const { sim, folder, list } = await withAz((sim) => {
      const token = {
        accessToken: sim.identity.issue(sim.principal),
        expires_on: sim.clock.now() / 1000 + 3600,
      };
      return `printf '%s\\n' "$@" >> "$0.args"; echo '${JSON.stringify(token)}'`;
    });
    expect((await list()).gaps).toEqual([]);
    expect(readFileSync(join(folder, "az.args"), "utf8").trim().split("\n")).toEqual([
      ...["account", "get-access-token", "--output", "json", "--resource", sim.url],
      `--subscription=${sim.provider.subscription_id}`,
    ]);
  });

  test("tells a missing program from a missing login", async () => {
    await expect((await withAz()).ping()).rejects.toThrow("az is not on PATH");
    const { ping } = await withAz(() => "echo 'ERROR: Please run az login' >&2; exit 1");
    await expect(ping()).rejects.toMatchObject({
      kind: "denied",
      message: expect.stringContaining("Please run"),
    });
  });
});

describe("settings", () => {
  const refusal = (keys) =>
    driver.settings.safeParse({ subscription_id: "s", ...keys }).error?.issues[0].message;

  test("a classic provider is told which keys to change", () => {
    expect(refusal({ certificate_path: "/etc/salt/azure.pem" })).toMatch(
      /certificate_path with tenant, client_id and secret.*service_name to resource_group/,
    );
  });

  test("what cannot work is refused with advice", () => {
    expect(refusal({ username: "larry", password: "x" })).toMatch(/multi-factor/);
    expect(refusal({ cloud_environment: "AZURE_GERMAN_CLOUD" })).toMatch(/closed/);
    expect(refusal({ resource_manager_url: "http://127.0.0.1" })).toMatch(/https/);
    expect(refusal({ resource_group: "../other" })).toMatch(/resource name/);
  });

  test.each([
    ["AZURE_PUBLIC_CLOUD", "management.azure.com"],
    ["AZURE_US_GOV_CLOUD", "management.usgovcloudapi.net"],
    ["AZURE_GOVERNMENT", "management.usgovcloudapi.net"],
    ["AZURE_CHINA_CLOUD", "management.chinacloudapi.cn"],
    ["AZURE_CHINA", "management.chinacloudapi.cn"],
  ])("%s has a scope on %s", async (cloud_environment, host) => {
    // Connecting sends nothing.
    const { client } = await setUp({
      cloud_environment,
      subscription_id: "AB",
      resource_manager_url: undefined,
    });
    expect(client.scope).toBe(`${host}/ab`);
  });
});
