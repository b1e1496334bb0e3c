import { setTimeout } from "node:timers/promises";
import { describeWith } from "@spindrift/lab/needs";
import { startTemporal, temporalProgram } from "@spindrift/lab/temporal";
import { expect, onTestFinished, test } from "vitest";
import { holdRequests, toyDevices, twoClusters, until } from "./support.ts";

describeWith([temporalProgram], "a rollout on Temporal", () => {
  test("outlives a worker, the client and the server, and makes each machine once", {
    timeout: 240_000,
  }, async () => {
    const server = await startTemporal({ durable: true });
    onTestFinished(server.close);
    const wanted = { ams: ["a1", "a2", "a3", "a4", "a5"], lon: ["l1", "l2", "l3", "l4", "l5"] };
    const map = JSON.stringify({
      ams: wanted.ams,
      lon: [...wanted.lon.slice(0, 4), { l5: { requires: ["a5"] } }],
    });
    const { laptop, worker, sims, names } = await twoClusters(server, map, { provider: { concurrency: 2 } });
    const [ams] = await Promise.all([worker("ams"), worker("lon")]);

    // At one site a clone has begun and its reply is on the way. At the other, machines are being started.
    const clones = holdRequests(sims.ams, /clone$/);
    const starts = holdRequests(sims.lon, /status\/start$/);
    const client = laptop.start("apply", "web.map", "-y", "--stack", "shop");
    await until(
      () => clones.held.length > 0 && starts.held.length > 0 && client.output.stderr.includes("Run "),
    );
    const run = /Run (\S+)/.exec(client.output.stderr)[1];
    const watcher = laptop.start("runs", "watch", run, "--out", "json", "-l", "info");
    // A command waits for the server only once it has reached it.
    await until(() => watcher.output.stderr.includes("l1"));

    ams.child.kill("SIGKILL");
    client.child.kill("SIGKILL");
    await Promise.all([ams.ended, client.ended]);
    await server.kill();
    clones.release();
    starts.release();
    expect(names("ams").length + names("lon").length).toBeLessThan(5);
    await server.restart();
    await worker("ams");

    const watched = await watcher.ended;
    expect(watched.code, watched.stderr + watched.stdout).toBe(0);
    expect(watched.json().results).toHaveLength(10);
    for (const site of ["ams", "lon"]) {
      expect(names(site)).toEqual(wanted[site]);
      expect(sims[site].guests().map(({ status }) => status)).toEqual(Array(5).fill("running"));
      const tasks = sims[site].tasks().map(({ type }) => type);
      expect(tasks.filter((type) => type === "qmclone" || type === "qmdestroy")).toEqual(
        Array(5).fill("qmclone"),
      );
    }
    expect((await laptop.run("plan", "web.map", "--stack", "shop", "--check")).code).toBe(0);
  });

  test("learns how its writes went, once a server that lost sight of them is back", async () => {
    const server = await startTemporal({ durable: true });
    onTestFinished(server.close);
    const { laptop, worker, device } = await toyDevices(server, { ams: 2 });
    await worker("ams");
    const answers = [];
    device.answer = () => new Promise((answer) => answers.push(answer));
    const calling = laptop.start("call", "*", "toy.write", "--out", "json");
    await until(() => answers.length === 2 && calling.output.stderr.includes("Run "));
    await server.kill();
    answers[0]({ done: true });
    // Past the heartbeat's timeout, so that the server takes the worker for lost.
    await setTimeout(21_000);
    await server.restart();
    const run = /Run (\S+)/.exec(calling.output.stderr)[1];
    await until(async () => (await laptop.run("runs")).stdout.includes(run));
    await setTimeout(3000);
    answers[1]({ done: true });
    expect((await calling.ended).json()).toEqual({ "ams-1": { done: true }, "ams-2": { done: true } });
    expect(device.requests).toHaveLength(2);
  });
});
