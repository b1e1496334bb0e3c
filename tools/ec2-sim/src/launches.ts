// How EC2 tries, refuses, fills in and fails a launch, where moto differs.
import {
  aside,
  element,
  elements,
  errorReply,
  type Handler,
  isDryRun,
  type Reply,
  rewriteInstances,
  type SimRequest,
} from "./exchange.ts";
import { ROOT_DEVICE } from "./moto.ts";

/** EC2 promises only that a dry run checks permission, so here it checks little else. A fault stands for a policy. */
export function dryRuns(moto: Handler, next: Handler): Handler {
  return async (request) => {
    if (!isDryRun(request)) return next(request);
    // moto looks a launch's instance profile up first, as EC2 does.
    const reply = request.action === "RunInstances" ? await moto(request) : undefined;
    if (reply && element(reply.body, "Code") === "NoSuchEntity") return reply;
    return errorReply(
      request,
      412,
      "DryRunOperation",
      "Request would have succeeded, but DryRun flag is set.",
    );
  };
}

/** A launch always has a root volume, and through the API each of its volumes goes with it unless it says otherwise. */
export function launchDisks(next: Handler): Handler {
  return (request) => {
    const { action, params } = request;
    const devices = Object.entries(params).filter(([name]) =>
      /^BlockDeviceMapping\.\d+\.DeviceName$/.test(name),
    );
    if (action !== "RunInstances" || devices.length === 0) return next(request);
    if (!devices.some(([, device]) => device === ROOT_DEVICE))
      devices.push([`BlockDeviceMapping.${devices.length + 1}.DeviceName`, ROOT_DEVICE]);
    const defaults = devices.flatMap(([name, device]) => {
      const prefix = name.replace(/DeviceName$/, "");
      if (`${prefix}NoDevice` in params || `${prefix}VirtualName` in params) return [];
      const size = device === ROOT_DEVICE ? [[`${prefix}Ebs.VolumeSize`, "8"]] : [];
      return [[name, device], [`${prefix}Ebs.DeleteOnTermination`, "true"], ...size];
    });
    return next({ ...request, params: { ...Object.fromEntries(defaults), ...params } });
  };
}

/** moto gives an interface, a private address or a volume to whoever asks, though something else has it. */
export function exclusiveParts(next: Handler): Handler {
  async function launchRefusal(request: SimRequest): Promise<Reply | undefined> {
    for (const [name, value] of Object.entries(request.params)) {
      if (/^NetworkInterface\.\d+\.NetworkInterfaceId$/.test(name)) {
        const { body } = await next(
          aside(request, "DescribeNetworkInterfaces", { "NetworkInterfaceId.1": value }),
        );
        if (await isLive(request, element(body, "instanceId")))
          return errorReply(request, 400, "InvalidNetworkInterface.InUse", `Interface: [${value}] in use.`);
      }
      const nic = /^(NetworkInterface\.\d+\.).*PrivateIpAddress$/.exec(name)?.[1];
      if (!nic) continue;
      const filter = {
        "Filter.1.Name": "subnet-id",
        "Filter.1.Value.1": request.params[`${nic}SubnetId`] ?? "",
      };
      const { body } = await next(aside(request, "DescribeNetworkInterfaces", filter));
      if (elements(body, "privateIpAddress").includes(value))
        return errorReply(request, 400, "InvalidIPAddress.InUse", `Address ${value} is in use.`);
    }
    return undefined;
  }

  async function isLive(request: SimRequest, id: string | undefined): Promise<boolean> {
    if (!id) return false;
    const { body } = await next(aside(request, "DescribeInstances", { "InstanceId.1": id }));
    return !body.includes("<name>terminated</name>");
  }

  async function attachRefusal(request: SimRequest): Promise<Reply | undefined> {
    const { VolumeId = "" } = request.params;
    const { body } = await next(aside(request, "DescribeVolumes", { "VolumeId.1": VolumeId }));
    if (!element(body, "instanceId") || element(body, "multiAttachEnabled") === "true") return undefined;
    return errorReply(request, 400, "VolumeInUse", `${VolumeId} is already attached to an instance`);
  }

  return async (request) => {
    const check = { RunInstances: launchRefusal, AttachVolume: attachRefusal }[request.action];
    return (await check?.(request)) ?? next(request);
  };
}

/** A doomed launch is accepted, is seen `pending` once, and is then terminated. `doom` gives the next one's reason. */
export function failedLaunches(doom: () => string | undefined, next: Handler): Handler {
  const failures = new Map<string, { reason: string; seen: boolean }>();
  function shown(instance: string, id: string): string {
    const failure = failures.get(id);
    if (!failure) return instance;
    if (failure.seen) {
      const [code] = failure.reason.split(":");
      const reason = `<stateReason><code>${code}</code><message>${failure.reason}</message></stateReason>`;
      return instance.replace(/<stateReason>.*?<\/stateReason>/s, reason);
    }
    failure.seen = true;
    const pending = "<instanceState><code>0</code><name>pending</name></instanceState>";
    return instance.replace(/<instanceState>.*?<\/instanceState>/s, pending);
  }
  return async (request) => {
    const reply = await next(request);
    if (request.action === "DescribeInstances" && failures.size > 0)
      return { ...reply, body: rewriteInstances(reply.body, shown) };
    const id = request.action === "RunInstances" && element(reply.body, "instanceId");
    const reason = id && doom();
    if (id && reason) {
      failures.set(id, { reason, seen: false });
      await next(aside(request, "TerminateInstances", { "InstanceId.1": id }));
    }
    return reply;
  };
}
