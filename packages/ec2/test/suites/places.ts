import { describe, expect, test } from "vitest";
import { DENIED, makeNetwork, open, SPEC, setTag, valuesIn } from "../support.ts";

export function describePlaces(sim) {
  describe("a namesake's place", () => {
    test("the region is the settings', else the zone's, else the provider's", async () => {
      const aws = open(sim());
      const far = await aws.create("web1", { location: "eu-west-1" });
      const both = "eu-west-1, not us-east-1";
      expect(await aws.elsewhere(far, {})).toBe(both);
      expect(await aws.elsewhere(far, { location: "us-east-1" })).toBe(both);
      expect(await aws.elsewhere(far, { location: "eu-west-1", availability_zone: "us-east-1-bos-1a" })).toBe(
        both,
      );
      expect(await aws.elsewhere(far, { location: "eu-west-1" })).toBeUndefined();
      expect(await aws.elsewhere(far, { availability_zone: "eu-west-1c" })).toBeUndefined();
      expect(await open(sim(), { location: "eu-west-1" }).elsewhere(far, {})).toBeUndefined();
    });

    test("the VPC follows from an interface, a subnet or groups, and is otherwise the default one", async () => {
      const [prod, staging] = [await makeNetwork(sim(), "prod"), await makeNetwork(sim(), "staging")];
      const make = async (action, params, id) => valuesIn(await sim().direct(action, params), id)[0];
      const beside = await make("CreateSubnet", { VpcId: prod.vpc, CidrBlock: "10.0.2.0/24" }, "subnetId");
      const nicIn = async (SubnetId) => ({
        NetworkInterfaceId: await make("CreateNetworkInterface", { SubnetId }, "networkInterfaceId"),
      });
      const nics = (nic) => ({ network_interfaces: [{ DeviceIndex: 0, ...nic }] });
      const aws = open(sim());
      const machine = await aws.create("web1", { subnetid: prod.subnet });
      const plain = await aws.create("web2");

      for (const settings of [
        { subnetid: beside, size: ["not even valid"] },
        { subnetname: "prod" },
        { securitygroupid: prod.db },
        { subnetid: staging.subnet, ...nics({ SubnetId: beside }) },
        nics(await nicIn(beside)),
        { instance_id: machine.id },
      ])
        expect(await aws.elsewhere(machine, settings)).toBeUndefined();
      for (const settings of [
        { subnetid: staging.subnet },
        { subnetname: "staging", securitygroup: "web" },
        { securitygroupid: [staging.web] },
        nics({ subnetname: "staging" }),
        nics({ SecurityGroupId: staging.web }),
        nics(await nicIn(staging.subnet)),
      ])
        expect(await aws.elsewhere(machine, settings)).toBe(`${prod.vpc}, not ${staging.vpc}`);
      for (const settings of [{}, { securitygroup: "web" }, { instance_id: plain.id }])
        expect(await aws.elsewhere(machine, settings)).toContain(plain.details.vpcId);
      expect(await aws.elsewhere(plain, { securitygroup: "default" })).toBeUndefined();
    });

    test("a place that cannot be told is an error, except for a machine that the same settings launched", async () => {
      const prod = await makeNetwork(sim());
      const machine = await open(sim()).create("web1", { subnetname: "backend" });
      const other = await open(sim()).create("web1", { subnetid: prod.subnet });
      const staging = await makeNetwork(sim());
      const aws = open(sim());
      await expect(aws.elsewhere(other, { subnetname: "backend" })).rejects.toThrow(/Cannot tell.*backend/);
      await expect(aws.elsewhere(other, { subnetid: "subnet-0123" })).rejects.toThrow(
        /no subnet "subnet-0123"/,
      );
      expect(await aws.elsewhere(other, { subnetname: "backend", securitygroupid: staging.web })).toContain(
        staging.vpc,
      );

      await setTag(sim(), prod.subnet, "Name", "renamed");
      sim().inject({ effect: DENIED });
      expect(await open(sim()).elsewhere(machine, { subnetname: "backend" })).toBeUndefined();
      await expect(open(sim()).elsewhere(other, {})).rejects.toMatchObject({ kind: "denied" });
    });

    test("many machines that something else launched share one request", async () => {
      await sim().direct("RunInstances", { ImageId: SPEC.image, MinCount: "5", MaxCount: "5" });
      const aws = open(sim());
      const { machines } = await aws.list();
      sim().requests.length = 0;
      for (const machine of machines) expect(await aws.elsewhere(machine, {})).toBeUndefined();
      expect(sim().requests.map(({ action }) => action)).toEqual(["DescribeVpcs"]);
    });
  });
}
