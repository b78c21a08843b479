/** A JSON Schema as plain data. */
export type JsonSchema = boolean | (object & { readonly "~standard"?: never });

/** A Standard Schema object that can give JSON Schema, as Zod, Valibot, ArkType and Effect make them. */
export interface StandardSchema<Input = unknown, Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly jsonSchema: {
      input(options: { target: "draft-2020-12"; libraryOptions?: Record<string, unknown> }): object;
    };
    validate?(value: unknown): StandardResult | Promise<StandardResult>;
  };
}

/** What a Standard Schema object says of a value. */
export type StandardResult =
  | { readonly value: unknown; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

export type Schema = StandardSchema | JsonSchema;
/** The type that a schema's library takes. */
export type InputOf<S> = S extends StandardSchema<infer Input, unknown> ? Input : unknown;
/** The type that a schema's library gives. */
export type OutputOf<S> = S extends StandardSchema<unknown, infer Output> ? Output : unknown;

export interface ValueOptions {
  /** Whether `null` and absence are one for an optional property. The default is `auto`. */
  nulls?: "auto" | "merge" | "distinct";
  /** Whether a faulty reply with one reading is repaired. The default is true. */
  repairs?: boolean;
}

export interface Options extends ValueOptions {
  /** What the schema is for. The default is `output`. */
  use?: "output" | "plain-output" | "tool" | "plain-tool";
  /** The model, for a profile's overrides. */
  model?: string;
}

export type Wire =
  | "openai-chat"
  | "openai-responses"
  | "anthropic-messages"
  | "gemini"
  | "bedrock-converse"
  | "ollama-chat"
  | "gemini-interactions";

export interface ToolOptions extends ValueOptions {
  /** Whether the provider should enforce the schemas, where it can. The default is true. */
  strict?: boolean;
  /** The model, for a profile's overrides. */
  model?: string;
  /** The form of `wireTools`. The default is the tools' own if the target takes it, and else its first. */
  wire?: Wire | "mcp";
}

export interface CheckOptions extends Omit<Options, keyof ValueOptions> {
  /** What the document is, where its keys leave a doubt. */
  input?: "schema" | "tools";
  /** The wire that a request is on, where its keys leave a doubt. */
  wire?: Wire;
  /** Whether every tool is taken for a strict one, or for a plain one. The default is as written. */
  strict?: boolean;
}

/** The wire schema alone. A target is a built-in name, such as `openai`, or the path of a .toml profile. */
export function normalize(schema: Schema, target: string, options?: Options): Record<string, unknown>;

/** Compiles a schema for a target. */
export function compile<S extends Schema>(
  schema: S,
  target: string,
  options?: Options,
): Compiled<OutputOf<S>, InputOf<S>>;

/** Compiles the schema of a list from that of one element, so that elements can be streamed. */
export function compileList<S extends Schema>(
  element: S,
  target: string,
  options?: Options,
): CompiledList<OutputOf<S>, InputOf<S>>;

/**
 * Compiles tools in any provider's form, MCP's or LangChain's, or the AI SDK's tools by name. Their schemas
 * may be Standard Schema objects.
 */
export function compileTools(
  tools: readonly object[] | Readonly<Record<string, { readonly inputSchema: unknown }>>,
  target: string,
  options?: ToolOptions,
): Toolset;

/** A `fetch` that rewrites each request's schemas for a target, and maps the replies back. */
export function createFetch(target: string, options?: FetchOptions): typeof fetch;

export interface FetchOptions extends ValueOptions {
  /** What sends the requests. The default is the global `fetch`. */
  fetch?: typeof fetch;
  /** The model, for a profile's overrides. The default is the one that each request names. */
  model?: string;
  /** Whether the provider enforces every schema that it can, whatever a request says. The default is false. */
  strict?: boolean;
  /** Hears of each fault and repair. Without it, those of a request are warnings of the process. */
  onNote?: (note: Note) => void;
}

/** A fault that went on to the app, or a repair. */
export interface Note {
  kind: "fault" | "repair";
  /** The tool's name as written; `null` for anything but a call. */
  tool: string | null;
  path: string;
  message: string;
  /** All of that in a line. */
  text: string;
}

/** Starts a mock provider in this process, on a free port of loopback. */
export function startMock(target: string, scenario?: Scenario, options?: { seed?: number }): Mock;

/** A running mock. */
export interface Mock {
  /** What the provider's official SDK takes. */
  readonly baseURL: string;
  /** Any key will do. */
  readonly apiKey: string;
  /** The latest requests, oldest first. */
  readonly requests: SeenRequest[];
  readonly report: MockReport;
  /** Plays a scenario, in place of what is left of the last. */
  play(scenario: Scenario): this;
  /** Throws unless the whole scenario was used, and it answered every request. */
  assertDone(): void;
  /** Stops it. It throws if the scenario asked for what no provider could have sent. */
  close(): void;
}

/** What answers a request: the first rule that matches it, or else a recording, the next step, or `otherwise`. */
export interface Scenario {
  rules?: readonly Rule[];
  recordings?: readonly object[];
  steps?: readonly Step[];
  otherwise?: Step;
  /** Your tools, as `compileTools` takes them, so that calls are written in your shape. */
  tools?: readonly object[] | Readonly<Record<string, { readonly inputSchema: unknown }>>;
  /** Your schema of the answer, so that a `value` is written in your shape. */
  schema?: Schema;
}

/** One answer. What is left out, the mock makes up. */
export interface Step {
  text?: string;
  value?: unknown;
  calls?: readonly { name: string; arguments?: unknown; invalid?: boolean }[];
  fault?:
    | "refusal" | "truncation" | "cut" | "stall" | "error-in-success" | "rate-limit" | "server-error"
    | "fenced" | "wrong-case" | "unenforced";
  quirks?: readonly string[];
  response?: object;
}

/** A step for the requests that have all of `when`. */
export interface Rule extends Step {
  when?: { says?: string; pattern?: string; model?: string; tool?: string; result_of?: string; result?: string; turn?: number };
  times?: number;
}

/** A request that the mock got. */
export interface SeenRequest {
  path: string;
  body: any;
  status: number;
  model: string | null;
  messages: SeenMessage[];
  tools: string[];
  reply: SeenMessage | null;
  refusal: string | null;
  answered_by: string | null;
}

/** A message, in the same form on every wire. */
export interface SeenMessage {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  calls?: { name: string; arguments: unknown }[];
  tool?: string;
}

/** How a scenario and the requests so far fall short of each other. */
export interface MockReport {
  unused: string[];
  unmatched: string[];
  failures: string[];
}

/** What each target would do with a schema, tools or a request body, as written. */
export function check(document: Schema, targets: string | readonly string[], options?: CheckOptions): Finding[];

/** Throws if the change breaks callers or readers, or if one of the targets newly refuses it. */
export function assertCompatible(before: Schema, after: Schema, targets?: string | readonly string[]): void;

/** Throws unless the file holds the document's snapshot. With SCHEMALECT_UPDATE=1 it writes the file. */
export function assertSnapshot(file: string | URL, document: Schema, targets: string | readonly string[]): void;

/** A schema compiled for one target. */
export interface Compiled<Output = unknown, Input = Output> {
  /** It is a Standard Schema too. Its JSON Schema is the wire schema, and its validation decodes. */
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: Output } | undefined;
    readonly jsonSchema: {
      readonly input: (options: unknown) => Record<string, unknown>;
      readonly output: (options: unknown) => Record<string, unknown>;
    };
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
  };
  /** The schema to send. It holds no BigInt, so that `JSON.stringify` takes it. */
  readonly wireSchema: Record<string, unknown>;
  /** The schema to send, as JSON with every number exact. */
  readonly wireText: string;
  /** What was changed, in the order in which it was done. */
  readonly changes: Change[];
  /** A valid value in the form in which the model would give it. */
  encode(value: Input): unknown;
  /** Reads a reply's text, or a tool call's parsed arguments. */
  decode(reply: string | object): Decoded<Output>;
  /** The same, for a schema with asynchronous refinements. */
  decodeAsync(reply: string | object): Promise<Decoded<Output>>;
  /** Starts to read a reply in pieces. */
  stream(): Stream<Output>;
}

/** What a compiled schema says of a value in the wire's shape. */
export type Validation<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string; readonly path: readonly string[] }[] };

/** The compiled schema of a list. */
export interface CompiledList<Output = unknown, Input = Output> extends Compiled<Output[], Input[]> {
  stream(): ListStream<Output>;
}

/** Reads one reply in pieces. */
export interface Stream<Output = unknown> {
  /** The value so far, open strings included. It grows in place and is not validated. */
  readonly partial: unknown;
  /** Takes the next piece, and gives the operations that build the value, a string once it closes. */
  push(piece: string | Uint8Array): Patch[];
  /** Ends the reply, and validates it. A reply that was cut is an error. */
  finish(): Decoded<Output>;
}

/** Reads a list in pieces. */
export interface ListStream<Element = unknown> extends Stream<Element[]> {
  /** The elements that have closed since the last call, validated. More may follow `finish`. */
  elements(): IterableIterator<Element>;
}

/** The tools of one request. */
export interface Toolset {
  /** The value of the request's `tools`. Its type is that of whichever SDK takes it. */
  readonly wireTools: any[];
  readonly tools: Tool[];
  /** The tool that the model called. An unknown name is a `DecodeError`. */
  byWireName(wireName: string): Tool;
}

/** A tool as the provider gets it. */
export interface Tool {
  readonly name: string;
  readonly wireName: string;
  readonly strict: boolean;
  /** What was changed of its name and strictness. */
  readonly changes: Change[];
  readonly schema: Compiled;
}

/** A value, what had to be repaired, and the reply as it came. */
export interface Decoded<Value = unknown> {
  value: Value;
  repairs: Repair[];
  /** The mends of a faulty schema that leave one of its constraints unchecked. */
  unchecked: Change[];
  /** How the reply breaks the JSON Schema, where the schema's library took it all the same. */
  overruled: FieldError[];
  raw: string;
}

/** One repair of a field, or with an empty `path` of the reply's text. */
export interface Repair {
  path: string;
  kind: string;
  from: unknown;
  to: unknown;
}

/** One thing that was changed, at a JSON Pointer into the schema as written. */
export interface Change {
  location: string;
  rule: string;
  effect: string;
  warning: boolean;
  message: string;
}

/** One JSON Patch operation. */
export interface Patch {
  op: "add" | "replace";
  path: string;
  value: unknown;
}

/** One fault of a schema, with every provider that it concerns. */
export interface Finding {
  rule: string;
  severity: "warning" | "error";
  tool: string | null;
  location: string;
  message: string;
  targets: { target: string; verdict: string; evidence: string; date: string; fix: string | null }[];
}

/** One fault, at a JSON Pointer. */
export interface FieldError {
  path: string;
  message: string;
  /** The keyword that the value breaks, if any. */
  keyword?: string;
  /** Where that keyword stands in the JSON Schema. */
  schemaPath?: string;
}

/** The step of reading a reply that failed. */
export type Layer = "extract" | "parse" | "validate" | "business-rule";

/** Any error of this package. An unknown target or option is no more than this. */
export class SchemalectError extends Error {
  constructor(message: string, errors: FieldError[]);
  readonly errors: FieldError[];
}

/** A schema or a list of tools cannot be compiled. */
export class SchemaError extends SchemalectError {}

/** A value has no wire form. */
export class EncodeError extends SchemalectError {}

/** A reply gave no value. */
export class DecodeError extends SchemalectError {
  constructor(message: string, errors: FieldError[], layer: Layer, raw: string);
  readonly layer: Layer;
  /** The reply as it came. */
  readonly raw: string;
}
