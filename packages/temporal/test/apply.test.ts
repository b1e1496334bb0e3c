import { describeWith } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { temporalProgram } from "@spindrift/lab/temporal";
import { expect, test } from "vitest";
import { holdRequests, sharedServer, twoClusters, until } from "./support.ts";

const MAP = "ams:\n  - db\n  - web1: {requires: [db]}\nlon:\n  - web2: {requires: [db]}\n";
const statuses = (ended) =>
  Object.fromEntries(ended.json().results.map(({ name, status }) => [name, status]));
const JSON_OUT = ["-y", "--out", "json"];

describeWith([temporalProgram], "maps on Temporal", () => {
  const server = sharedServer();

  test("a host with no credentials plans, applies and destroys, and prints what a local run does", async () => {
    const { laptop, trusted, worker, names, sims } = await twoClusters(server, MAP);
    await Promise.all([worker("ams"), worker("lon")]);
    const local = trusted();
    const seen = ({ code, stdout }) => ({ code, stdout: stdout.replace(/configuration in .*/, "") });

    const plan = await laptop.run("plan", "web.map", "--check");
    expect(plan.code, plan.stderr).toBe(3);
    expect(seen(plan)).toEqual(seen(await local.here("plan", "web.map", "--check")));
    expect([...sims.ams.writes(), ...sims.lon.writes()]).toEqual([]);

    const applied = await laptop.run("apply", "web.map", "-y");
    expect(applied.code, applied.stderr).toBe(0);
    expect(applied.stdout).toMatch(/^web2 +lon +created +100/m);
    expect(applied.stderr).toMatch(/db: created\n.*web2: starting web2\nweb2: created/s);
    expect([names("ams"), names("lon")]).toEqual([["db", "web1"], ["web2"]]);
    const run = /Run (\S+)/.exec(applied.stderr)[1];
    expect(seen(await laptop.run("runs", "watch", run))).toEqual(seen(applied));

    const again = await laptop.run("apply", "web.map", ...JSON_OUT);
    expect(seen(again)).toEqual(seen(await local.here("apply", "web.map", ...JSON_OUT)));
    expect(statuses(again)).toEqual({ db: "unchanged", web1: "unchanged", web2: "unchanged" });

    expect(statuses(await laptop.run("destroy", "web2", "nobody", ...JSON_OUT))).toEqual({
      web2: "done",
      nobody: "unchanged",
    });
    const destroyed = await laptop.run("destroy", "-m", "web.map", ...JSON_OUT);
    expect([names("ams"), names("lon")]).toEqual([[], []]);
    await local.here("apply", "web.map", "db", "web1", "-y");
    expect(seen(destroyed)).toEqual(seen(await local.here("destroy", "-m", "web.map", ...JSON_OUT)));

    const { runs } = (await laptop.run("runs", "--out", "json")).json();
    expect(runs.at(-1)).toMatchObject({ id: run, status: "succeeded", title: "apply web.map", size: 3 });
  });

  test("a host with no credentials lists, shows and switches machines, as a local command does", async () => {
    const { laptop, trusted, worker, sims } = await twoClusters(server, MAP, {
      main: { key_filename: "id" },
    });
    const local = trusted();
    await Promise.all([worker("ams"), worker("lon"), local.here("apply", "web.map", "-y")]);
    const seen = ({ code, stdout }) => [code, JSON.parse(stdout.replace(/spindrift-\w{6}/g, "") || "null")];

    const stopped = await laptop.run("stop", "db", "lon:100", "nobody", ...JSON_OUT);
    expect(statuses(stopped), stopped.stderr).toEqual({ db: "done", web2: "done", nobody: "blocked" });
    for (const args of [
      ["ls"],
      ["show", "db"],
      ["show", "100"],
      ["inventory", "-m", "web.map"],
      ["start", "web1"],
    ]) {
      const [there, here] = await Promise.all([
        laptop.run(...args, "--out", "json"),
        local.here(...args, "--out", "json"),
      ]);
      expect(seen(there), there.stderr).toEqual(seen(here));
      // A key's path is of use where ssh will run.
      if (args[0] === "inventory") expect(there.json().hosts[0].keyFile).toBe(`${laptop.directory}/id`);
      if (args[0] === "ls")
        expect(there.json().machines.map(({ state }) => state)).toEqual(["stopped", "running", "stopped"]);
    }

    const reboots = () => sims.ams.writes().filter(({ path }) => path.endsWith("/reboot"));
    sims.ams.intercept({ method: "POST", path: /status\/reboot$/, phase: "after" }, { reset: true });
    expect(statuses(await laptop.run("reboot", "web1", ...JSON_OUT))).toEqual({ web1: "failed" });
    expect(reboots()).toHaveLength(1);
  });

  test("a site with no worker is a gap, and no worker at all is an error", async () => {
    const { laptop, worker, names } = await twoClusters(server, MAP, { temporal: { site_timeout: 3 } });
    const deserted = await laptop.run("apply", "web.map", "-y");
    expect(deserted).toMatchObject({ code: 1, stderr: expect.stringContaining("No site has had a worker") });

    await worker("ams");
    const applied = await laptop.run("apply", "web.map", ...JSON_OUT);
    expect(applied.code).toBe(1);
    expect(applied.stderr).toContain('lon: Site "lon" has had no worker for 3 s');
    expect(statuses(applied)).toEqual({ db: "done", web1: "done", web2: "blocked" });
    expect(names("lon")).toEqual([]);
  });

  test("a worker whose files disagree refuses, at the plan or at the step", async () => {
    const { laptop, worker, sims } = await twoClusters(server, "ams: [db, web1]\n", {
      provider: { concurrency: 1 },
    });
    const other = { "web.map": "ams: [db, {web1: {cores: 8}}]\n" };
    const first = await worker("ams", other);
    const refused = await laptop.run("apply", "web.map", "-y");
    expect(refused.code).toBe(1);
    expect(refused.stderr).toContain('A worker of site "ams" refused: its settings for web1 are not those');
    expect(sims.ams.writes()).toEqual([]);

    // The next command makes it read its files again. It is then shut down, and its step handed over.
    writeFiles(first.directory, { "web.map": "ams: [db, web1]\n" });
    const starts = holdRequests(sims.ams, /status\/start$/, 1);
    const applying = laptop.start("apply", "web.map", ...JSON_OUT);
    await until(() => starts.held.length > 0);
    first.child.kill("SIGTERM");
    await worker("ams", other);
    starts.release();
    const applied = await applying.ended;
    expect(applied.json().results).toMatchObject([
      { name: "db", status: "done" },
      { name: "web1", status: "failed", message: expect.stringContaining("its settings for web1") },
    ]);
    expect(sims.ams.guests()).toHaveLength(1);
    expect((await first.ended).code).toBe(143);
  });

  test("rollouts of one stack cannot overlap, and a provider's limit holds across runs and workers", async () => {
    const { laptop, host, worker, sims, names } = await twoClusters(server, "ams: [a1, a2, a3]\n", {
      provider: { concurrency: 2 },
    });
    const second = { "b.map": "ams: [b1, b2]\n" };
    await Promise.all([worker("ams", second), worker("ams", second)]);
    const starts = holdRequests(sims.ams, /status\/start$/);
    const { run } = (await laptop.run("apply", "web.map", "--stack", "a", "--detach", ...JSON_OUT)).json();
    await until(() => starts.held.length === 2);

    const overlapping = await laptop.run("apply", "web.map", "--stack", "a", "-y");
    expect(overlapping.code).toBe(1);
    expect(overlapping.stderr).toContain(`The run ${run} is at work on stack "a"`);

    const other = host(second).start("apply", "b.map", "--stack", "b", "-y");
    await until(() => other.output.stderr.includes("Run "));
    await until(async () => (await laptop.run("runs")).stdout.match(/running/g)?.length === 2);
    expect(names("ams")).toEqual(["a1", "a2"]);
    starts.release();
    expect((await other.ended).code).toBe(0);
    expect((await laptop.run("runs", "watch", run)).code).toBe(0);
    expect(names("ams")).toEqual(["a1", "a2", "a3", "b1", "b2"]);
    const idle = await laptop.run("apply", "web.map", "--stack", "a", "--detach", ...JSON_OUT);
    expect(idle.json()).toEqual({ run: expect.stringMatching(/^apply-/) });
    expect((await laptop.run("destroy", "ams:a1", "ams:b1", "-y")).code).toBe(0);
  });

  test("Ctrl-C and `runs cancel` stop a run, a hang-up does not, and the next run finishes", async () => {
    const { laptop, worker, sims, names } = await twoClusters(server, MAP.replace("lon:\n", ""));
    await worker("ams");
    const starts = holdRequests(sims.ams, /status\/start$/);
    const interrupted = laptop.start("apply", "web.map", "--stack", "a", ...JSON_OUT);
    await until(() => starts.held.length === 1 && interrupted.output.stderr.includes("db: starting db"));
    interrupted.child.kill("SIGINT");
    const stopped = await interrupted.ended;
    expect(stopped.code).toBe(130);
    expect(stopped.stderr.match(/db: requesting/g)).toHaveLength(1);
    expect(stopped.json().interrupted).toBe(true);
    expect(statuses(stopped)).toEqual({ db: "interrupted", web1: "skipped", web2: "skipped" });

    const left = laptop.start("apply", "web.map", "--stack", "a", "-y");
    await until(() => starts.held.length === 3 && left.output.stderr.includes("Run "));
    left.child.kill("SIGHUP");
    const run = /runs watch (\S+)/.exec((await left.ended).stderr)[1];
    expect((await laptop.run("runs")).stdout).toMatch(new RegExp(`${run} +running`));
    expect((await laptop.run("runs", "cancel", run)).stdout).toBe(`${run} is stopping.\n`);
    const watched = await laptop.run("runs", "watch", run, "--out", "json");
    expect(statuses(watched)).toEqual({ db: "done", web1: "interrupted", web2: "interrupted" });
    expect((await laptop.run("runs", "cancel", run)).stdout).toBe(`${run} had already ended.\n`);
    expect(await laptop.run("runs", "watch", "apply-0")).toMatchObject({ code: 2 });

    starts.release();
    expect((await laptop.run("apply", "web.map", "--stack", "a", "-y")).code).toBe(0);
    expect(names("ams")).toEqual(["db", "web1", "web2"]);
  });

  test("a canary that fails holds back every site", async () => {
    const { laptop, worker, sims, names } = await twoClusters(server, "ams: [a1, a2]\nlon: [l1]\n");
    await Promise.all([worker("ams"), worker("lon")]);
    sims.ams.intercept({ method: "POST", path: /clone$/, times: Infinity }, { status: 403 });
    const applied = await laptop.run("apply", "web.map", "--canary", "1", ...JSON_OUT);
    expect(applied.code).toBe(1);
    expect(applied.json().results).toMatchObject([
      { name: "a1", status: "failed", errorKind: "denied" },
      { name: "a2", status: "skipped", message: "the canary a1 did not succeed" },
      { name: "l1", status: "skipped" },
    ]);
    expect(sims.ams.writes()).toHaveLength(1);
    expect(names("lon")).toEqual([]);
  });
});
