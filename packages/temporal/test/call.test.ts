import { randomBytes } from "node:crypto";
import { startEosFleet } from "@spindrift/device-sim";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { temporalProgram } from "@spindrift/lab/temporal";
import { expect, onTestFinished, test } from "vitest";
import { deployment, sharedServer, toyDevices, until } from "./support.ts";

const JSON_OUT = ["--out", "json"];

describeWith([temporalProgram], "calls on Temporal", () => {
  const server = sharedServer();

  test("each target is matched and called at its site, with the output and exit code of a local call", async () => {
    const { laptop, trusted, worker, device } = await toyDevices(server, { ams: 2, lon: 1 });
    const [ams, lon] = await Promise.all([worker("ams"), worker("lon")]);
    expect((await laptop.run("call", "*", "toy.read")).code).toBe(0);
    expect(Object.fromEntries(device.requests.map(({ id, pid }) => [id, pid]))).toEqual({
      "ams-1": ams.child.pid,
      "ams-2": ams.child.pid,
      "lon-1": lon.child.pid,
    });
    const byGrain = await laptop.run("call", "-G", "worker:lon", "--preview", ...JSON_OUT);
    expect(byGrain.json()).toEqual(["lon-1"]);

    device.answer = ({ id, word }) => (id === "ams-2" ? { kind: "fatal" } : { word });
    const local = trusted();
    for (const [code, ...words] of [
      [0, "lon*", "toy.write", "hello"],
      [1, "*", "toy.read", "word=hello", ...JSON_OUT],
      [1, "*", "toy.write", "--failhard"],
      [1, "-L", "ams-1,nobody", "toy.read", ...JSON_OUT],
      [2, "*", "toy.reed"],
      [2, "ams-1", "toy.read", "colour=red"],
      [1, "paris*", "toy.read"],
    ]) {
      const [here, there] = await Promise.all([local.here("call", ...words), laptop.run("call", ...words)]);
      expect(here.code).toBe(code);
      const { stdout, stderr } = there;
      expect({ code: there.code, stdout, stderr: stderr.replace(/^Run .*\n/m, "") }).toEqual({
        code,
        stdout: here.stdout,
        stderr: here.stderr,
      });
    }
  });

  test("error classes decide what is tried again, and a write never is", async () => {
    const { laptop, worker, device } = await toyDevices(server, { ams: 3 });
    await worker("ams");
    const kinds = { "ams-1": "passing", "ams-2": "denied", "ams-3": "passing" };
    const tries = (id) => device.requests.filter((request) => request.id === id).length;
    device.answer = ({ id }) => (id === "ams-3" && tries(id) > 1 ? { fine: true } : { kind: kinds[id] });

    expect((await laptop.run("call", "*", "toy.read", ...JSON_OUT)).json()).toEqual({
      "ams-1": "ERROR: ams-1 is unreachable: it says passing to ********",
      "ams-2": "ERROR: it says denied to ********",
      "ams-3": { fine: true },
    });
    expect(Object.keys(kinds).map(tries)).toEqual([2, 1, 2]);

    device.requests.length = 0;
    expect((await laptop.run("call", "*", "toy.write")).code).toBe(1);
    expect(Object.keys(kinds).map(tries)).toEqual([1, 1, 1]);
  });

  test("one write at a time reaches a device, and a dead worker's read is repeated but its write is not", async () => {
    const { laptop, worker, device } = await toyDevices(server, { ams: 1 });
    const first = await worker("ams");
    device.answer = ({ pid }) => (pid === first.child.pid ? new Promise(() => undefined) : { done: true });
    const lostWrite = laptop.start("call", "*", "toy.write", "lost");
    const lostRead = laptop.start("call", "*", "toy.read", ...JSON_OUT);
    await until(() => device.requests.length === 2);

    await worker("ams");
    const waiting = laptop.start("call", "*", "toy.write", "next");
    await until(() => waiting.output.stderr.includes("Run "));
    await until(async () => (await laptop.run("runs")).stdout.match(/running/g)?.length === 3);
    expect(device.requests).toHaveLength(2);

    first.child.kill("SIGKILL");
    expect(await lostWrite.ended).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("outcome is unknown"),
    });
    expect((await lostRead.ended).json()).toEqual({ "ams-1": { done: true } });
    expect((await waiting.ended).code).toBe(0);
    expect(device.requests.filter(({ name }) => name === "write").map(({ word }) => word)).toEqual([
      "lost",
      "next",
    ]);
  });

  test("a stopped run starts no more writes, and a halted one does not wait between its parts", async () => {
    const { laptop, worker, device } = await toyDevices(
      server,
      { ams: 30 },
      { temporal: { worker_concurrency: 2 } },
    );
    await worker("ams");
    const held = [];
    device.answer = () => new Promise((answer) => held.push(answer));
    const { run } = (await laptop.run("call", "*", "toy.write", "--detach", ...JSON_OUT)).json();
    await until(() => held.length === 2);
    await laptop.run("runs", "cancel", run);
    device.answer = () => ({ kind: "fatal" });
    for (const answer of held) answer({});
    const results = Object.values((await laptop.run("runs", "watch", run, ...JSON_OUT)).json());
    expect(device.requests).toHaveLength(2);
    expect(results.filter((result) => /Not started/.test(String(result)))).toHaveLength(28);

    const halted = await laptop.run("call", "*", "toy.write", "--canary", "1", "--batch-wait", "3600");
    expect([halted.code, device.requests.length]).toEqual([1, 3]);
  });

  test("a worker refuses a device that its files put elsewhere, and a busy site is not taken for absent", async () => {
    const temporal = { site_timeout: 2, worker_concurrency: 2 };
    const { laptop, worker, device } = await toyDevices(server, { ams: 3, lon: 1, par: 1 }, { temporal });
    await Promise.all([worker("ams"), worker("lon", { host: "http://127.0.0.1:1" })]);
    device.answer = () =>
      new Promise((answer) => setTimeout(answer, device.requests.length < 3 ? 4500 : 0, {}));
    expect((await laptop.run("call", "*", "toy.read", ...JSON_OUT)).json()).toEqual({
      "ams-1": {},
      "ams-2": {},
      "ams-3": {},
      "lon-1": expect.stringContaining("its settings for lon-1 are not those that the command read"),
      "par-1": expect.stringContaining('Site "par" has had no worker for 2 s'),
    });
  });

  test("many targets are spread over child workflows, and limits carry from one to the next", async () => {
    const { laptop, worker, device, ids, histories } = await toyDevices(server, { ams: 250 });
    await worker("ams");
    const all = await laptop.run("call", "*", "toy.read", ...JSON_OUT);
    expect(all.json()).toEqual(Object.fromEntries(ids.map((id) => [id, { from: id }])));
    expect((await histories()).filter(({ type }) => type === "part")).toHaveLength(3);

    device.requests.length = 0;
    device.answer = () => ([1, 105].includes(device.requests.length) ? { kind: "fatal" } : {});
    const limited = await laptop.run("call", "*", "toy.read", "-b", "5", "--max-failures", "1", ...JSON_OUT);
    expect(device.requests.length).toBeGreaterThanOrEqual(105);
    expect(device.requests.length).toBeLessThan(130);
    const notStarted = Object.values(limited.json()).filter((answer) => /Not started/.test(String(answer)));
    expect(notStarted).toHaveLength(250 - device.requests.length);
  });

  test("a long argument makes for smaller parts, and one that is too long is refused", async () => {
    const { laptop, worker, device } = await toyDevices(server, { ams: 100 });
    await worker("ams");
    const text = (bytes) => `word=x${randomBytes(bytes / 2).toString("hex")}`;
    expect((await laptop.run("call", "*", "toy.read", text(30_000))).code).toBe(0);
    expect(await laptop.run("call", "*", "toy.read", text(40_000))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("32 kB"),
    });
    expect(device.requests).toHaveLength(100);
  });

  const python = pythonTool("napalm");
  describeWith([python], "with NAPALM", () => {
    test("a state is applied to switches once", async () => {
      const fleet = await startEosFleet(2);
      onTestFinished(fleet.close);
      const { host, worker } = deployment(server, {
        master: "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\npki_dir: pki\n",
        "salt/ntp.sls": "time:\n  netntp.managed:\n    - servers: [192.0.2.1]\n",
        "pillar/top.sls": "base: {eos0001: [eos0001], eos0002: [eos0002]}",
        ...Object.fromEntries(
          fleet.devices.map(({ hostname, proxy }) => [`pillar/${hostname}.sls`, JSON.stringify({ proxy })]),
        ),
      });
      await worker("default", {}, { SPINDRIFT_PYTHON: python.path });
      const laptop = host();
      for (const changed of [/changed=1/, /Succeeded: 1\n/]) {
        const applied = await laptop.run("call", "eos*", "state.apply", "ntp", "--canary", "1");
        expect(applied, applied.stderr).toMatchObject({ code: 0, stdout: expect.stringMatching(changed) });
      }
      expect(fleet.devices.map(({ counts }) => counts.commits)).toEqual([1, 1]);
      expect(fleet.devices[1].runningConfig()).toContain("ntp server 192.0.2.1");
    });
  });
});
