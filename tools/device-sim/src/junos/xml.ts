import { SaxesParser } from "saxes";
import { Rejection } from "../device.ts";

export interface Element {
  /** Without its prefix. */
  readonly name: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: Element[];
  text: string;
}

export function parseXml(source: string): Element {
  const open: Element[] = [];
  let root: Element | undefined;
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    const element = { name: name.replace(/^.*:/, ""), attributes, children: [], text: "" };
    open.at(-1)?.children.push(element);
    open.push(element);
    root ??= element;
  });
  parser.on("text", (text) => {
    const element = open.at(-1);
    if (element) element.text += text;
  });
  parser.on("closetag", () => void open.pop());
  parser.on("error", () => {
    throw new Rejection("syntax error in the request");
  });
  parser.write(source.trim()).close();
  if (!root) throw new Rejection("empty request");
  return root;
}

export const child = (element: Element, name: string): Element | undefined =>
  element.children.find((candidate) => candidate.name === name);

export const escapeXml = (text: string): string =>
  text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const tag = (name: string, ...inner: string[]): string =>
  inner.join("") === "" ? `<${name}/>` : `<${name}>${inner.join("")}</${name}>`;

/** One element of text for each value that is present. */
export const fields = (values: Readonly<Record<string, string | number | undefined>>): string =>
  Object.entries(values)
    .map(([name, value]) => (value === undefined ? "" : tag(name, escapeXml(String(value)))))
    .join("");

export const rpcError = ({ message, culprit }: Rejection, severity = "error"): string =>
  tag(
    "rpc-error",
    fields({ "error-severity": severity, "error-message": message }),
    culprit ? tag("error-info", fields({ "bad-element": culprit })) : "",
  );
