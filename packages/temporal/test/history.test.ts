import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describeWith } from "@spindrift/lab/needs";
import { temporalProgram } from "@spindrift/lab/temporal";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { expect, test } from "vitest";
import { holdRequests, sharedServer, toyDevices, twoClusters, until } from "./support.ts";

/** Every string and payload in a value, unpacked. */
function textsIn(value): string[] {
  if (typeof value === "string") return [value];
  if (value instanceof Uint8Array)
    return [String(value[0] === 0x1f ? gunzipSync(value) : Buffer.from(value))];
  return value && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

function expectNone(secrets, histories, expected) {
  const text = textsIn(histories).join("\n");
  for (const sign of expected) expect(text).toContain(sign);
  for (const secret of secrets) {
    const spellings = [secret, encodeURIComponent(secret), Buffer.from(secret).toString("base64")];
    expect(spellings.filter((spelling) => text.includes(spelling))).toEqual([]);
  }
}

/** With SPINDRIFT_RECORD_HISTORIES=FOLDER, keeps one history of each shape for replay.test.ts. */
function record(name, histories) {
  const folder = process.env.SPINDRIFT_RECORD_HISTORIES;
  if (!folder) return;
  const shapeOf = ({ type, history }) =>
    `${type} ${[...new Set(history.events.map(({ eventType }) => eventType))].sort()}`;
  const personal = { identity: "someone", stackTrace: "", memo: undefined, workerInstanceKey: undefined };
  const lines = [...new Map(histories.map((one) => [shapeOf(one), one])).values()]
    .filter(({ history }) => history.events.length < 100)
    .map(({ workflowId, history }) =>
      JSON.stringify({ workflowId, history: JSON.parse(historyToJSON(history)) }, (key, value) => {
        if (Object.hasOwn(personal, key)) return personal[key];
        return value?.kind === "TASK_QUEUE_KIND_STICKY" ? { ...value, name: "sticky" } : value;
      }),
    );
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${name}.jsonl`), `${lines.join("\n")}\n`);
}

describeWith([temporalProgram], "no secret enters a history", () => {
  const server = sharedServer();

  test("of plans, failures, cancellations and destroys", async () => {
    const map = `ams:
  - db: {cipassword: planted-in-the-map, description: "for {{ 'planted-in-the-map' }}"}
  - web1: {requires: [db], cipassword: "{{ salt['sdb.get']('sdb://vault/guest') }}"}
lon: [web2]
`;
    const main = { vault: { driver: "yaml", files: ["vault.yml"] } };
    const { trusted, worker, sims, histories } = await twoClusters(server, map, {
      main,
      files: { "vault.yml": "guest: planted-in-sdb\n" },
    });
    await Promise.all([worker("ams"), worker("lon")]);
    const client = trusted();
    const tokens = [sims.ams, sims.lon].map(({ token }) => token.split("=")[1]);
    sims.lon.intercept({ method: "POST", path: /clone$/ }, { status: 400, message: `not with ${tokens[1]}` });

    const starts = holdRequests(sims.ams, /status\/start$/, 1);
    const first = client.start("apply", "web.map", "--stack", "shop", "-y");
    await until(() => starts.held.length > 0 && first.output.stderr.includes("web2: failed"));
    expect((await client.run("apply", "web.map", "--stack", "shop", "-y")).code).toBe(1);
    first.child.kill("SIGINT");
    await first.ended;
    starts.release();
    const applied = await client.run("apply", "web.map", "--stack", "shop", "--canary", "1", "-y");
    expect(applied.code, applied.stderr).toBe(0);
    expect(sims.ams.writes().map(({ params }) => params.cipassword)).toContain("planted-in-sdb");
    expect((await client.run("destroy", "-m", "web.map", "-y")).code).toBe(0);

    const all = await histories();
    expectNone([...tokens, "planted-in-the-map", "planted-in-sdb"], all, [
      "not with ********",
      "for ********",
    ]);
    record("maps", all);
  });

  test("of calls, and an argument that holds one is refused", async () => {
    const { trusted, worker, device, histories } = await toyDevices(
      server,
      { ams: 2, lon: 1 },
      { temporal: { site_timeout: 2 } },
    );
    await worker("ams");
    const client = trusted();
    device.answer = ({ id, passwd }) =>
      id === "ams-1" ? { kind: "passing" } : { echo: passwd, long: "ab".repeat(10_000) };
    for (const name of ["toy.read", "toy.write", "pillar.items", "grains.items"])
      await client.run("call", "ams*", name);
    await client.run("call", "*", "toy.write", "-b", "1", "--batch-wait", "0.01");
    for (const word of [
      "say open-sesame",
      "password=planted-by-name",
      'pillar={"db": {"token": "planted-by-name"}}',
    ]) {
      const refused = await client.run("call", "ams*", "toy.read", word);
      expect(refused).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("An argument holds a secret"),
      });
    }

    for (const target of ["proxy:host:open-sesame", "proxy:passwd:planted-by-name"])
      expect((await client.run("call", "-I", target, "toy.read")).stderr).toContain(
        "The target holds a secret",
      );

    const all = await histories();
    expectNone(["open-sesame", "planted-by-name"], all, [
      '"echo":"********"',
      "passing to ********",
      "proxytype",
    ]);
    record("calls", all);
  });
});
