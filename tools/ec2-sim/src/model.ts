import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { errorReply, type Handler } from "./exchange.ts";

interface Member {
  readonly shape: string;
  readonly queryName?: string;
  readonly locationName?: string;
}

interface Shape {
  readonly type: string;
  readonly members?: Record<string, Member>;
  readonly member?: Member;
  readonly required?: string[];
}

export interface ServiceModel {
  readonly operations: Record<string, { readonly input?: Member }>;
  readonly shapes: Record<string, Shape>;
}

/** AWS's own description of the EC2 API, from the botocore that is installed with moto. */
export function loadModel(motoProgram: string): ServiceModel {
  const lib = join(dirname(motoProgram), "../lib");
  const file = readdirSync(lib)
    .map((python) => join(lib, python, "site-packages/botocore/data/ec2/2016-11-15/service-2.json.gz"))
    .find(existsSync);
  if (!file) throw new Error(`botocore's EC2 model is not under ${lib}`);
  return JSON.parse(gunzipSync(readFileSync(file)).toString());
}

function wireName(name: string, { queryName, locationName = name }: Member): string {
  return queryName ?? locationName.charAt(0).toUpperCase() + locationName.slice(1);
}

function hasPath(model: ServiceModel, member: Member | undefined, [step, ...rest]: string[]): boolean {
  const shape = member && model.shapes[member.shape];
  if (!shape) return false;
  if (step === undefined) return shape.type !== "structure" && shape.type !== "list";
  if (shape.type === "list") return /^[1-9]\d*$/.test(step) && hasPath(model, shape.member, rest);
  const found = Object.entries(shape.members ?? {}).find(([name, item]) => wireName(name, item) === step);
  return hasPath(model, found?.[1], rest);
}

/** moto ignores a parameter that it does not know. AWS refuses it. */
export function checkParameters(model: ServiceModel, next: Handler): Handler {
  return async (request) => {
    if (request.service !== "ec2") return next(request);
    const operation = model.operations[request.action];
    if (!operation) return errorReply(request, 400, "InvalidAction", `${request.action} is not valid`);

    const names = Object.keys(request.params).filter((name) => name !== "Action" && name !== "Version");
    const unknown = names.find((name) => !hasPath(model, operation.input, name.split(".")));
    if (unknown) return errorReply(request, 400, "UnknownParameter", `${unknown} is not recognized`);

    const input = operation.input && model.shapes[operation.input.shape];
    const missing = Object.entries(input?.members ?? {})
      .flatMap(([name, member]) => (input?.required?.includes(name) ? wireName(name, member) : []))
      .find((required) => !names.some((name) => name.split(".")[0] === required));
    return missing ? errorReply(request, 400, "MissingParameter", `${missing} is required`) : next(request);
  };
}
