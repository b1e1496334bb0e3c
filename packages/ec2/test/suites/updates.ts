import { describe, expect, test } from "vitest";
import { MARK, makeNetwork, open, setTag } from "../support.ts";

const HIBERNATES = "<hibernationOptions><configured>true</configured></hibernationOptions>";

export function describeUpdates(sim) {
  const resize = async (aws, machine, keys = {}) =>
    (await aws.diff(await aws.read(machine), { size: "m5.xlarge", ...keys })).map(({ field, needs }) => [
      field,
      needs,
    ]);

  describe("updates", () => {
    test("a resize does not stop an instance whose instance store that would wipe", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1", { size: "m5d.large" });
      expect(await resize(aws, machine)).toEqual([["size", "replace"]]);
      expect(await resize(aws, machine, { power: "stopped" })).toEqual([
        ["size", "restart"],
        ["instance store", undefined],
      ]);
      await aws.power(machine, "stop");
      expect(await resize(aws, machine, { power: "stopped" })).toEqual([["size", "restart"]]);
    });

    test("an instance that EC2 cannot resize, or that its group would terminate, is not stopped", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      for (const rewrite of [
        (body) => body.replace("<imageId>", "<instanceLifecycle>spot</instanceLifecycle>$&"),
        (body) =>
          body.replace(/<hibernationOptions\/>|<hibernationOptions>.*?<\/hibernationOptions>/s, HIBERNATES),
      ]) {
        const lift = sim().inject({ action: "DescribeInstances", effect: { rewrite } });
        expect(await resize(aws, machine)).toEqual([["size", "replace"]]);
        lift();
      }
      await setTag(sim(), machine.id, "aws:autoscaling:groupName", "shop");
      expect(await resize(aws, machine)).toEqual([["size", "replace"]]);
      await expect(resize(aws, machine, { power: "stopped" })).rejects.toThrow(/scaling group shop/);
    });

    test("a group that was added after the comparison is not dropped", async () => {
      const { subnet: subnetid, web, db } = await makeNetwork(sim());
      const aws = open(sim());
      const machine = await aws.build("web1", { subnetid, securitygroupid: [web, db] });
      const changes = [{ field: "securitygroup", from: ["web"], to: ["default"] }];
      await aws.update(machine, { subnetid, securitygroup: "default" }, changes);
      const groups = [(await aws.read(machine)).details.groupSet.item].flat();
      expect(groups.map(({ groupName }) => groupName).sort()).toEqual(["db", "default"]);
    });

    test("a mark is put back though a late listing still shows it", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      const leased = "v=1 run=a";
      await aws.mark(machine, leased);
      sim().inject({
        action: "DescribeInstances",
        effect: { rewrite: (body) => body.replace(leased, MARK) },
        times: 1,
      });
      await aws.mark({ ...machine, mark: leased }, MARK);
      expect((await aws.read(machine)).mark).toBe(MARK);
    });
  });
}
