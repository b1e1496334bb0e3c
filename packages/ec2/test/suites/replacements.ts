import { isDryRun } from "@spindrift/ec2-sim";
import { describe, expect, test } from "vitest";
import { DENIED, makeNetwork, open, sent, setTag, valuesIn, volumeIds, writes } from "../support.ts";

const errors = (findings) =>
  findings.filter(({ severity }) => severity === "error").map(({ message }) => message);

export function describeReplacements(sim) {
  const ids = async (aws) => (await aws.list()).machines.map(({ id }) => id);

  describe("replacements", () => {
    test("the launch is tried with its real parameters, and each other write for permission", async () => {
      const { subnet: SubnetId } = await makeNetwork(sim());
      const keys = {
        userdata: "#!/bin/sh",
        volumes: [{ device: "/dev/sdf", size: 33 }],
        del_all_vols_on_destroy: true,
        network_interfaces: [
          { DeviceIndex: 0, SubnetId, allocate_new_eip: true, SourceDestCheck: false, Name: "front" },
        ],
      };
      const aws = open(sim());
      const old = await aws.build("web1", keys);
      const [launch] = sent(sim(), "RunInstances");
      const made = writes(sim());
      sim().requests.length = 0;
      expect([await aws.checkReplacing(old, keys), writes(sim())]).toEqual([[], []]);
      const { ClientToken: _, ...params } = launch.params;
      expect(sent(sim(), "RunInstances").map(({ params }) => params)).toEqual([
        { ...params, DryRun: "true" },
      ]);

      const needed = new Set([...made, "TerminateInstances", "ReleaseAddress"]);
      for (const action of needed) sim().inject({ action, effect: DENIED });
      const said = errors(await aws.checkReplacing(old, keys)).join("\n");
      for (const action of needed) expect(said).toContain(action);
    });

    test("a launch that EC2 refuses is an error in the plan", async () => {
      const aws = open(sim());
      const old = await aws.create("web1");
      expect(errors(await aws.checkReplacing(old, { iam_profile: "nope" }))).toEqual([
        expect.stringContaining("NoSuchEntity"),
      ]);
    });

    test("lookups that the server lacks or refuses stop neither a replacement nor a destroy", async () => {
      const aws = open(sim());
      const old = await aws.create("web1");
      for (const [action, effect] of [
        ["DescribeInstanceAttribute", { status: 400, code: "InvalidAction" }],
        ["DescribeInstanceTypes", { status: 501, code: "NotImplemented" }],
        ["DescribeInstanceTypeOfferings", { status: 404, rewrite: () => "" }],
        ["DescribeAvailabilityZones", DENIED],
      ])
        sim().inject({ action, effect });
      const findings = await aws.checkReplacing(old, { volumes: [{ device: "/dev/sdf", size: 1 }] });
      expect(new Set(findings.map(({ severity }) => severity))).toEqual(new Set(["warning"]));
      expect(await aws.parts(old)).toContainEqual(expect.objectContaining({ id: "instance store" }));
    });

    test("a server that ignores DryRun is sent no write", async () => {
      const aws = open(sim());
      const old = await aws.create("web1");
      const rewrite = () => "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>";
      sim().inject({ dryRun: true, effect: { status: 200, rewrite } });
      expect(await aws.checkReplacing(old)).toMatchObject([
        { severity: "warning", message: expect.stringContaining("DryRun") },
      ]);
      expect(
        sim()
          .requests.filter(isDryRun)
          .map(({ action }) => action),
      ).toEqual(["DescribeInstances"]);
    });

    test("what a dry run lets through is looked up", async () => {
      const [here, there] = [await makeNetwork(sim()), await makeNetwork(sim(), "other")];
      const aws = open(sim());
      const fixed = (PrivateIpAddress, more = {}) => ({
        network_interfaces: [{ DeviceIndex: 0, SubnetId: here.subnet, PrivateIpAddress, ...more }],
      });
      const old = await aws.create("web1", fixed("10.0.1.10", { DeleteOnTermination: false }));
      const other = await aws.create("web2", fixed("10.0.1.11"));
      const volume = async (zone) => (await aws.call("create_volume", { zone, size: 20 })).volumeId;
      const [a, b] = [await volume("us-east-1a"), await volume("us-east-1b")];
      const { snapshotId: snapshot } = await aws.call("create_snapshot", { volume_id: a });
      sim().inject({ action: "DescribeDocument", effect: { status: 400, code: "InvalidDocument" } });

      const cases = [
        [{ volumes: [{ device: "/dev/sdf", snapshot }], ...fixed("10.0.1.12") }],
        [{ volumes: [{ device: "/dev/sdf", snapshot: "snap-0123" }] }, 'no snapshot "snap-0123"'],
        [{ block_device_mappings: { DeviceName: "/dev/sdb", "Ebs.SnapshotId": "snap-0123" } }, "no snapshot"],
        [{ volumes: [{ device: "/dev/sdf", snapshot, size: 5 }] }, "has 20 GiB"],
        [
          {
            volumes: [
              { device: "/dev/sdf", volume_id: a },
              { device: "/dev/sdg", volume_id: b },
            ],
          },
          "is in us-east-1b",
        ],
        [{ placementgroup: "rack" }, "no placement group"],
        [{ ssm_document: "join" }, "no document"],
        [{ size: "t4g.micro" }, "x86_64"],
        [{ size: "m5.large", availability_zone: "us-east-1e" }, "not offered in us-east-1e"],
        [{ subnetid: here.subnet, availability_zone: "us-east-1b" }, "is in us-east-1a"],
        [{ subnetid: here.subnet, securitygroupid: there.web }, `is in ${there.vpc}`],
        [fixed("10.0.9.9"), "10.0.1.0/24"],
        [fixed("10.0.1.2"), "10.0.1.0/24"],
        [fixed("10.0.1.11"), other.id],
        [fixed("10.0.1.10"), "which the old web1 leaves"],
      ];
      const found = await Promise.all(cases.map(([keys]) => aws.checkReplacing(old, keys)));
      expect(found.map(errors)).toEqual(
        cases.map(([, said]) => (said ? [expect.stringContaining(said)] : [])),
      );
    });

    test("only the predecessor's parts are handed over, and not a namesake's", async () => {
      const aws = open(sim());
      const { volumeId } = await aws.call("create_volume", { zone: "us-east-1a" });
      const keys = { volumes: [{ device: "/dev/sdf", volume_id: volumeId }] };
      const prod = await aws.build("web1", { ...keys, subnetid: (await makeNetwork(sim())).subnet });
      const staging = await aws.create("web1");
      expect(errors(await aws.checkReplacing(staging, keys))).toEqual([
        expect.stringContaining(`attached to ${prod.id}`),
      ]);
      expect(errors(await aws.checkReplacing(staging, { instance_id: prod.id }))).toEqual([
        expect.stringContaining("is already the machine"),
      ]);
    });

    test("two instances overlap unless both need an interface or a private address", async () => {
      const { subnet: SubnetId } = await makeNetwork(sim());
      const aws = open(sim());
      const nic = (keys) => ({ network_interfaces: [{ DeviceIndex: 0, SubnetId, ...keys }] });
      const fixed = nic({ PrivateIpAddress: "10.0.1.10" });
      const old = await aws.build("web1", fixed);
      const NetworkInterfaceId = old.details.networkInterfaceSet.item.networkInterfaceId;
      const cases = [
        [{}, true],
        [nic({ PrivateIpAddress: "10.0.1.11" }), true],
        [fixed, false],
        [{ instance_id: "i-0123" }, false],
        [nic({ PrivateIpAddresses: [{ PrivateIpAddress: "10.0.1.10", Primary: true }] }), false],
        [nic({ NetworkInterfaceId }), false],
      ];
      expect(await Promise.all(cases.map(([keys]) => aws.overlaps(old, keys)))).toEqual(
        cases.map(([, said]) => said),
      );
      await expect(aws.succeed(old, fixed)).rejects.toThrow("InvalidIPAddress.InUse");
      sim().inject({
        action: "RunInstances",
        dryRun: true,
        effect: { status: 400, code: "InvalidIPAddress.InUse" },
      });
      expect(await aws.checkReplacing(old, fixed)).toEqual([]);
    });

    test("a successor that dies while starting, or whose volume fails, leaves only the old machine", async () => {
      const aws = open(sim());
      const old = await aws.build("web1");
      sim().failingLaunches.push("Client.VolumeLimitExceeded: Volume limit exceeded");
      await expect(aws.succeed(old)).rejects.toMatchObject({
        kind: "fatal",
        message: expect.stringContaining("VolumeLimitExceeded"),
      });

      const volumes = [
        { device: "/dev/sdf", size: 33 },
        { device: "/dev/sdg", size: 33 },
      ];
      const block_device_mappings = { DeviceName: "/dev/sdb", "Ebs.VolumeSize": 33 };
      sim().inject({
        action: "CreateVolume",
        after: 1,
        effect: { status: 400, code: "VolumeLimitExceeded" },
      });
      await expect(
        aws.succeed(old, { volumes, block_device_mappings, termination_protection: true }),
      ).rejects.toThrow("CreateVolume");
      expect([await ids(aws), await volumeIds(sim(), 33)]).toEqual([[old.id], []]);
    });

    test("a successor whose launch is never answered is not taken to be running", async () => {
      const aws = open(sim());
      const old = await aws.create("web1");
      sim().inject({ action: "RunInstances", effect: "lose-reply" });
      // After `outcome-unknown`, the engine would go on with whatever a listing shows.
      await expect(aws.succeed(old)).rejects.toMatchObject({ kind: "passing" });
    });

    test("a volume and an address that are named move to the successor, in the volume's zone", async () => {
      const aws = open(sim());
      const { volumeId } = await aws.call("create_volume", { zone: "us-east-1c" });
      const allocated = await sim().direct("AllocateAddress", { Domain: "vpc" });
      const keys = {
        volumes: [
          { device: "/dev/sdf", volume_id: volumeId },
          { device: "/dev/sdg", size: 33 },
        ],
        network_interfaces: [{ DeviceIndex: 0, associate_eip: valuesIn(allocated, "allocationId")[0] }],
      };
      const old = await aws.build("web1", keys);
      expect(old.details.placement.availabilityZone).toBe("us-east-1c");
      const [data] = await volumeIds(sim(), 33);
      const parts = await aws.parts(old, keys);
      expect(parts.filter(({ fate }) => fate === "stays")).toEqual([
        { kind: "volume", id: volumeId, fate: "stays", note: "/dev/sdf, moves to the new machine" },
        { kind: "volume", id: data, fate: "stays", note: "/dev/sdg, not attached to the new machine" },
        { kind: "address", id: old.publicIps[0], fate: "stays", note: "elastic, moves to the new machine" },
      ]);

      const made = await aws.succeed(old, keys);
      expect(made.state).toBe("running");
      await aws.destroy(old);
      // EC2 may take a moment more to let go of the old instance's volume.
      const held = `<attachmentSet><item><instanceId>${old.id}</instanceId><status>detaching</status></item></attachmentSet>`;
      const rewrite = (body) => body.replace(/<attachmentSet\s*\/>|<attachmentSet><\/attachmentSet>/, held);
      sim().inject({ action: "DescribeVolumes", effect: { rewrite }, after: 1, times: 2 });
      sim().requests.length = 0;
      const finished = await aws.finish(made, keys);
      expect(sim().requests.findIndex(({ action }) => action === "AttachVolume")).toBeGreaterThan(4);
      expect(finished.publicIps).toEqual(old.publicIps);
      expect(JSON.stringify(finished.details.blockDeviceMapping)).toContain(volumeId);
      expect(await volumeIds(sim(), 33)).toEqual([data, expect.any(String)]);
    });

    test("tags and groups that the successor will not have are named as lost", async () => {
      const { subnet: subnetid, web, db } = await makeNetwork(sim());
      const aws = open(sim());
      const old = await aws.build("web1", { subnetid, securitygroupid: [web, db], tag: { Team: "a" } });
      await setTag(sim(), old.id, "Backup", "daily");
      const lost = async (successor) =>
        (await aws.parts(old, successor))
          .filter(({ kind }) => /tag|group/.test(kind))
          .map(({ kind, id, fate }) => `${kind} ${id} ${fate}`);
      expect(await lost({ subnetid, securitygroup: "web", tag: { Team: "b" } })).toEqual([
        `security group ${db} goes`,
        "tag Backup goes",
      ]);
      expect(await lost(undefined)).toEqual([]);
    });
  });
}
