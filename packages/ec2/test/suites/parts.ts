import { describe, expect, test } from "vitest";
import {
  DENIED,
  MARK,
  makeNetwork,
  newToken,
  open,
  SPEC,
  sent,
  setTag,
  showing,
  valuesIn,
  volumeIds,
  writes,
} from "../support.ts";

const fates = (parts, kind) =>
  Object.fromEntries(parts.filter((part) => part.kind === kind).map(({ id, fate }) => [id, fate]));
const mapping = (DeviceName, size, more = {}) => ({ DeviceName, Ebs: { VolumeSize: size, ...more } });

export function describeParts(sim) {
  const addresses = async () => valuesIn(await sim().direct("DescribeAddresses"), "publicIp");
  const volumeOf = async (size) => (await volumeIds(sim(), size))[0];
  const arm = (InstanceId, device) =>
    sim().direct("ModifyInstanceAttribute", {
      InstanceId,
      "BlockDeviceMapping.1.DeviceName": device,
      "BlockDeviceMapping.1.Ebs.DeleteOnTermination": "true",
    });

  /** A machine whose volume of 33 GiB was attached, and whose run then died. */
  async function halfMade(aws, del_all_vols_on_destroy) {
    const keys = { volumes: [{ device: "/dev/sdf", size: 33 }], del_all_vols_on_destroy };
    const machine = await aws.create("web1", keys);
    sim().inject({ action: "DeleteTags", effect: DENIED, times: 1 });
    await expect(aws.finish(machine, keys)).rejects.toMatchObject({ kind: "denied" });
    return machine;
  }

  describe("what a destroy takes", () => {
    test("what is said to go is gone afterwards, and the rest is still there", async () => {
      const { subnet: SubnetId } = await makeNetwork(sim());
      const allocated = await sim().direct("AllocateAddress", { Domain: "vpc" });
      const aws = open(sim());
      const machine = await aws.build("web1", {
        block_device_mappings: [
          mapping("/dev/sda1", 10),
          mapping("/dev/sdb", 11),
          mapping("/dev/sdc", 12, { DeleteOnTermination: true }),
        ],
        volumes: [{ device: "/dev/sdf", size: 13 }],
        network_interfaces: [
          { DeviceIndex: 0, SubnetId, allocate_new_eip: true },
          {
            DeviceIndex: 1,
            SubnetId,
            associate_eip: valuesIn(allocated, "allocationId")[0],
            DeleteOnTermination: false,
          },
        ],
      });
      const [root, silent, asked, data] = await Promise.all([10, 11, 12, 13].map(volumeOf));
      const [theirs, ours] = await addresses();
      const [first, second] = machine.details.networkInterfaceSet.item.map((nic) => nic.networkInterfaceId);
      sim().requests.length = 0;

      const parts = await aws.parts(machine);
      expect(fates(parts, "volume")).toEqual({
        [root]: "goes",
        [silent]: "stays",
        [asked]: "goes",
        [data]: "stays",
      });
      expect(fates(parts, "address")).toEqual({ [ours]: "goes", [theirs]: "stays" });
      expect(fates(parts, "interface")).toEqual({ [first]: "goes", [second]: "stays" });
      expect(writes(sim())).toEqual([]);

      await aws.destroy(machine);
      expect(await Promise.all([10, 11, 12, 13].map(volumeOf))).toEqual([undefined, silent, undefined, data]);
      expect(await addresses()).toEqual([theirs]);
    });

    test("a mapping that says nothing stays from the launch on, unless del_all_vols_on_destroy is set", async () => {
      const aws = open(sim());
      await aws.destroy(await aws.create("web1", { block_device_mappings: mapping("/dev/sdb", 11) }));
      const keys = { block_device_mappings: mapping("/dev/sdb", 12), del_all_vols_on_destroy: true };
      await aws.destroy(await aws.build("web2", keys));
      expect([await volumeOf(11), await volumeOf(12)]).toEqual([expect.any(String), undefined]);
    });

    test("a data volume that the image brings stays", async () => {
      const aws = open(sim());
      // To `finish`, a volume from the image is one that the launch made and the settings do not mention.
      const block_device_mappings = mapping("/dev/sdb", 11, { DeleteOnTermination: true });
      await aws.destroy(await aws.finish(await aws.create("web1", { block_device_mappings })));
      expect(await volumeOf(11)).toBeDefined();
    });

    test("a data volume that the released version launched stays, until the user asks otherwise", async () => {
      const aws = open(sim());
      const launched = await aws.client.ec2(
        { region: "us-east-1", signal: AbortSignal.timeout(60_000) },
        "RunInstances",
        {
          ...{ ImageId: SPEC.image, MinCount: 1, MaxCount: 1, ClientToken: newToken() },
          BlockDeviceMapping: [mapping("/dev/sdb", 11), mapping("/dev/sdc", 12), mapping("/dev/sdd", 13)],
        },
      );
      await setTag(sim(), launched.instancesSet.item.instanceId, "spindrift", MARK);
      const [machine] = (await aws.list()).machines;
      await aws.act(machine, "delvol_on_destroy", { device: "/dev/sdc" });
      // EC2 arms no volume that is attached later, so someone asked for that.
      const later = (body) => body.replace(/(\/dev\/sdd<.*?<attachTime>)\d{4}/s, "$12999");
      sim().inject({ action: "DescribeInstances", effect: { rewrite: later } });

      const ids = await Promise.all([11, 12, 13].map(volumeOf));
      const said = fates(await aws.parts(machine), "volume");
      expect(ids.map((id) => said[id])).toEqual(["stays", "goes", "goes"]);
      await aws.destroy(machine);
      expect(await Promise.all([11, 12, 13].map(volumeOf))).toEqual([ids[0], undefined, undefined]);
    });

    test("what the plan said would stay is kept, though it would now go", async () => {
      const aws = open(sim());
      const network_interfaces = [
        { DeviceIndex: 0, SubnetId: (await makeNetwork(sim())).subnet, allocate_new_eip: true },
      ];
      const machine = await aws.build("web1", {
        volumes: [{ device: "/dev/sdf", size: 33 }],
        network_interfaces,
      });
      const [volume, [address]] = [await volumeOf(33), await addresses()];
      const keep = [
        { kind: "volume", id: volume, fate: "stays" },
        { kind: "address", id: address, fate: "stays" },
      ];
      await arm(machine.id, "/dev/sdf");
      const lift = sim().inject({ action: "ModifyInstanceAttribute", effect: DENIED });
      await expect(aws.destroy(machine, keep)).rejects.toMatchObject({ kind: "denied" });
      expect(await aws.names()).toEqual(["web1"]);
      lift();
      await aws.destroy(machine, keep);
      expect([await volumeOf(33), await addresses(), await aws.leftovers()]).toEqual([volume, [address], []]);

      const plain = await aws.create("web2");
      const nic = {
        kind: "interface",
        id: plain.details.networkInterfaceSet.item.networkInterfaceId,
        fate: "stays",
      };
      await expect(
        aws.destroy(plain, [{ kind: "address", id: plain.publicIps[0], fate: "stays" }]),
      ).rejects.toThrow(/cannot be kept/);
      await aws.destroy(plain, [nic]);
      expect(await sim().direct("DescribeNetworkInterfaces")).toContain(nic.id);
    });

    test("an address that fails over to another machine during the termination stays", async () => {
      const aws = open(sim());
      const nic = { DeviceIndex: 0, SubnetId: (await makeNetwork(sim())).subnet, allocate_new_eip: true };
      const [machine, heir] = [
        await aws.build("web1", { network_interfaces: [nic] }),
        await aws.create("web2"),
      ];
      const [AllocationId] = valuesIn(await sim().direct("DescribeAddresses"), "allocationId");
      const { ec2 } = aws.client;
      aws.client.ec2 = async (at, action, params) => {
        const reply = await ec2(at, action, params);
        if (action === "TerminateInstances")
          await sim().direct("AssociateAddress", { AllocationId, InstanceId: heir.id });
        return reply;
      };
      expect((await aws.destroy(machine)).kept).toEqual([`address ${machine.publicIps[0]}`]);
      expect(await addresses()).toEqual(machine.publicIps);
    });

    test("a volume that another instance has too stays", async () => {
      const aws = open(sim());
      const machine = await aws.build("web1", {
        volumes: [{ device: "/dev/sdf", size: 33 }],
        del_all_vols_on_destroy: true,
      });
      const other = "<item><instanceId>i-0123</instanceId><status>attached</status></item>";
      sim().inject({
        action: "DescribeVolumes",
        effect: { rewrite: (body) => body.replace("<attachmentSet>", `$&${other}`) },
      });
      const id = await volumeOf(33);
      expect(await aws.parts(machine)).toContainEqual({
        kind: "volume",
        id,
        fate: "stays",
        note: "/dev/sdf, used by i-0123",
      });
      await aws.destroy(machine);
      expect(await volumeOf(33)).toBe(id);
    });

    test("an unmarked, stopped instance shows its instance store, its spot request and what manages it", async () => {
      const launch = { ImageId: SPEC.image, InstanceType: "m5d.large", MinCount: "1", MaxCount: "1" };
      const [id] = valuesIn(await sim().direct("RunInstances", launch), "instanceId");
      await sim().direct("StopInstances", { "InstanceId.1": id });
      await setTag(sim(), id, "aws:autoscaling:groupName", "shop");
      await setTag(sim(), id, "aws:cloudformation:stack-name", "base");
      await setTag(sim(), id, "aws:ec2:fleet-id", "fleet-1");
      showing(sim(), "<spotInstanceRequestId>sir-1</spotInstanceRequestId>");
      const aws = open(sim());
      const [machine] = (await aws.list()).machines;
      const going = (await aws.parts(machine))
        .filter(({ fate }) => fate === "goes")
        .map(({ kind, id }) => `${kind} ${id}`);
      expect(going).toEqual(
        expect.arrayContaining([
          `volume ${machine.details.blockDeviceMapping.item.ebs.volumeId}`,
          ...[
            "disk instance store",
            "spot request sir-1",
            "scaling group shop",
            "CloudFormation stack base",
            "fleet fleet-1",
          ],
        ]),
      );
    });

    test("a pending instance's volumes are waited for", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      const early = (body) =>
        body
          .replace("<name>running</name>", "<name>pending</name>")
          .replace(/<blockDeviceMapping>.*<\/blockDeviceMapping>/s, "");
      sim().inject({ action: "DescribeInstances", effect: { rewrite: early }, times: 2 });
      expect(Object.values(fates(await aws.parts(machine), "volume"))).toEqual(["goes"]);
    });

    test.each(["DisableApiTermination", "DisableApiStop"])(
      "%s refuses the plan, and nothing is undone",
      async (attribute) => {
        const aws = open(sim());
        const machine = await halfMade(aws, false);
        const at = { region: "us-east-1", signal: AbortSignal.timeout(60_000) };
        await aws.client.ec2(at, "ModifyInstanceAttribute", {
          InstanceId: machine.id,
          [attribute]: { Value: true },
        });
        showing(sim(), "<spotInstanceRequestId>sir-1</spotInstanceRequestId>");
        sim().requests.length = 0;
        await expect(aws.destroy(machine)).rejects.toThrow(/protection/);
        expect(writes(sim())).toEqual([]);
        await expect(aws.parts(machine)).rejects.toThrow(/web1 has \w+ protection/);
      },
    );

    test("a spot request is not cancelled by a login that may not terminate", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      showing(sim(), "<spotInstanceRequestId>sir-1</spotInstanceRequestId>");
      sim().inject({ action: "TerminateInstances", effect: DENIED });
      await expect(aws.destroy(machine)).rejects.toMatchObject({ kind: "denied" });
      expect(sent(sim(), "CancelSpotInstanceRequests")).toEqual([]);
    });

    test("many machines share every request but those for protection, which EC2 cannot batch", async () => {
      const aws = open(sim());
      const machines = await Promise.all(["a", "b", "c", "d"].map((name) => aws.create(name)));
      sim().requests.length = 0;
      await Promise.all(machines.map((machine) => aws.parts(machine)));
      const shared = sim().requests.filter(({ action }) => action !== "DescribeInstanceAttribute");
      expect(shared.length).toBeLessThanOrEqual(5);
    });

    test("a volume that may have been written to is no leftover, and no destroy takes it", async () => {
      const aws = open(sim());
      const machine = await halfMade(aws, false);
      await sim().direct("TerminateInstances", { "InstanceId.1": machine.id });
      expect(await aws.leftovers()).toEqual([]);
      await aws.destroy(machine);
      expect(await volumeOf(33)).toBeDefined();
    });

    test.each(["keepvol_on_destroy", "detach_volume"])(
      "%s saves a half made machine's volume",
      async (action) => {
        const aws = open(sim());
        const machine = await halfMade(aws, true);
        const volume_id = await volumeOf(33);
        await aws.act(machine, action, { volume_id });
        await aws.destroy(machine);
        expect(await volumeOf(33)).toBe(volume_id);
      },
    );

    test("a leftover has its region, is refused to a new machine, and is spared once something uses it", async () => {
      const aws = open(sim());
      const nic = { DeviceIndex: 0, SubnetId: (await makeNetwork(sim())).subnet };
      const old = await aws.build("web1", { network_interfaces: [{ ...nic, allocate_new_eip: true }] });
      await aws.client.ec2(
        { region: "us-east-1", signal: AbortSignal.timeout(60_000) },
        "TerminateInstances",
        { InstanceId: [old.id] },
      );
      const [leftover] = await aws.leftovers();
      const keys = { network_interfaces: [{ ...nic, associate_eip: leftover.id }] };
      expect(await aws.check(keys)).toMatchObject([
        { message: expect.stringContaining("due to be discarded") },
      ]);
      await aws.build("web2", keys);
      await aws.discard(leftover);
      expect(await addresses()).toEqual(old.publicIps);
      expect(leftover.place).toEqual({ location: "us-east-1" });
      expect(await sim().direct("DescribeAddresses")).not.toContain("spindrift:instance");
    });

    test("delete_volume and a stop that wipes declare whose data is lost", async () => {
      const aws = open(sim());
      const machine = await aws.build("web1", {
        size: "m5d.large",
        volumes: [{ device: "/dev/sdf", size: 33 }],
      });
      const owner = { id: machine.id, name: "web1", mark: MARK };
      const [held, free] = [
        await volumeOf(33),
        (await aws.call("create_volume", { zone: "us-east-1a" })).volumeId,
      ];
      expect(await aws.losses("delete_volume", { volume_id: held })).toMatchObject([
        { what: `volume ${held}`, machine: owner },
      ]);
      expect(await aws.losses("delete_volume", { volume_id: free })).toEqual([{ what: `volume ${free}` }]);
      expect(await aws.losses("stop", {}, machine)).toMatchObject([
        { what: "the instance store of web1", machine: owner },
      ]);
      expect(await aws.lostByStop(machine)).toMatchObject([{ what: "the instance store of web1" }]);
      expect(await aws.losses("stop", {}, await aws.create("web2"))).toEqual([]);
    });
  });
}
