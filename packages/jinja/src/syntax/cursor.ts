import { TemplateError } from "../errors.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Token } from "./lexer.ts";
import type { StatementOf } from "./tree.ts";

/** The parser's place in the tokens, and what it has learnt on the way. */
export class Cursor {
  readonly blocks = new Map<string, StatementOf<"block">>();
  /** Names read since the enclosing macro began. */
  reads = new Set<string>();
  inLoop = false;
  readonly #tokens: readonly Token[];
  readonly #template: string | undefined;
  #index = 0;
  #depth = 0;

  constructor(tokens: readonly Token[], template: string | undefined) {
    this.#tokens = tokens;
    this.#template = template;
  }

  get line(): number {
    return this.peek().line;
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#index + ahead, this.#tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.#index++;
    return token;
  }

  /** Whether a keyword or symbol comes next. */
  at(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.kind === "name" || token.kind === "symbol");
  }

  /** Takes the words if all of them come next. */
  accept(...words: string[]): boolean {
    if (!words.every((word, ahead) => this.at(word, ahead))) return false;
    this.#index += words.length;
    return true;
  }

  acceptAny(words: readonly string[]): string | undefined {
    return words.some((word) => this.at(word)) ? this.next().text : undefined;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`'${text}'`);
  }

  name(): string {
    return this.peek().kind === "name" ? this.next().text : this.unexpected("a name");
  }

  /** Reads comma-separated entries, up to and including `close`. */
  list<T>(close: string, entry: () => T): T[] {
    const entries: T[] = [];
    while (!this.accept(close)) {
      entries.push(entry());
      if (!this.at(close) && !this.accept(",")) this.unexpected(`',' or '${close}'`);
    }
    return entries;
  }

  nested<T>(parse: () => T): T {
    if (++this.#depth > MAX_NESTING) {
      this.refuse(`the template is nested too deeply (the limit is ${MAX_NESTING})`);
    }
    const result = parse();
    this.#depth--;
    return result;
  }

  unexpected(wanted: string): never {
    const { kind, text } = this.peek();
    const found = kind === "end" ? "the end of the template" : kind === "string" ? "a string" : `'${text}'`;
    return this.refuse(`expected ${wanted}, found ${found}`);
  }

  refuse(reason: string, line = this.line): never {
    throw new TemplateError(reason, this.#template, line);
  }
}
