// What becomes of interfaces and elastic addresses when their instance is terminated.
import {
  aside,
  element,
  elements,
  type Handler,
  type SimRequest,
  valuesOf,
  withoutItems,
} from "./exchange.ts";

/** The interface that a launch makes unasked goes with its instance, though moto says that it stays. */
export function implicitInterfaces(next: Handler): Handler {
  const implicit = new Map<string | undefined, { attachment: string | undefined; id: string }>();
  const attachments = new Set<string | undefined>();
  const corrected = (attachment: string): string =>
    attachments.has(element(attachment, "attachmentId"))
      ? attachment.replace("<deleteOnTermination>false", "<deleteOnTermination>true")
      : attachment;
  return async (request) => {
    const { action, params } = request;
    const reply = await next(request);
    if (reply.status !== 200) return reply;
    if (action === "RunInstances" && !params["NetworkInterface.1.DeviceIndex"]) {
      const attachment = element(reply.body, "attachmentId");
      const id = element(reply.body, "networkInterfaceId") ?? "";
      implicit.set(element(reply.body, "instanceId"), { attachment, id });
      attachments.add(attachment);
    }
    if (params["Attachment.DeleteOnTermination"] === "false")
      attachments.delete(params["Attachment.AttachmentId"]);
    for (const instance of action === "TerminateInstances" ? valuesOf(request, "InstanceId") : []) {
      const made = implicit.get(instance);
      implicit.delete(instance);
      if (made && attachments.has(made.attachment))
        await next(aside(request, "DeleteNetworkInterface", { NetworkInterfaceId: made.id }));
    }
    return { ...reply, body: reply.body.replace(/<attachment>.*?<\/attachment>/gs, corrected) };
  };
}

/** An address is free once its interface has gone with the instance. moto leaves it associated. */
export function freedAddresses(next: Handler): Handler {
  async function free(request: SimRequest): Promise<void> {
    const { body } = await next(aside(request, "DescribeAddresses"));
    if (!element(body, "associationId")) return;
    const interfaces = await next(aside(request, "DescribeNetworkInterfaces"));
    const existing = elements(interfaces.body, "networkInterfaceId");
    const stranded = withoutItems(body, (item) =>
      existing.includes(element(item, "networkInterfaceId") ?? ""),
    );
    for (const AssociationId of elements(stranded, "associationId").filter(Boolean))
      await next(aside(request, "DisassociateAddress", { AssociationId }));
  }
  return async (request) => {
    const reply = await next(request);
    if (request.action === "TerminateInstances" && reply.status === 200) await free(request);
    return reply;
  };
}
