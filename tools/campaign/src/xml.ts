import { SaxesParser } from "saxes";

export interface Element {
  readonly name: string;
  readonly children: Element[];
  text: string;
}

/** Apart from the drivers' own readers, so that the judge shares no mistake with them. */
export function parseXml(xml: string): Element {
  const document: Element = { name: "", children: [], text: "" };
  const open = [document];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => {
    const element = { name, children: [], text: "" };
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on("text", (text) => {
    (open.at(-1) ?? document).text += text;
  });
  parser.on("closetag", () => open.pop());
  parser.write(xml).close();
  return document.children[0] ?? document;
}

export function all(element: Element, path: string): Element[] {
  return path
    .split("/")
    .reduce(
      (found, name) => found.flatMap(({ children }) => children.filter((child) => child.name === name)),
      [element],
    );
}

export function textAt(element: Element, path: string): string {
  return all(element, path)[0]?.text.trim() ?? "";
}
