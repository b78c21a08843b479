"use strict";

// A `fetch` that rewrites each request's schemas, and maps the reply back.

/** @import { ReplyMapper } from "./native.js" */
/** @import { FetchOptions } from "./types.js" */

const { attempt, requireTarget } = require("./errors.js");
const native = require("./native.js");

/** @param {string} target @param {FetchOptions} options @returns {typeof fetch} */
function createFetch(target, { fetch: given, model, strict = false, nulls = "auto", repairs = true, onNote } = {}) {
  requireTarget(target);
  const interceptor = attempt(() => new native.Interceptor(target, model, strict, nulls, repairs));
  /** @param {string} notes */
  const report = (notes) => JSON.parse(notes).forEach((/** @type {any} */ note) => onNote?.(note));
  let lastWarning = "";
  /** A fault of a request is the programmer's to mend, so it is not left unsaid. @param {string} notes */
  function warn(notes) {
    if (notes === lastWarning || notes === "[]") return;
    lastWarning = notes;
    for (const note of JSON.parse(notes)) process.emitWarning(note.text, "SchemalectWarning");
  }

  return async (input, init) => {
    // It is looked up on each call, since test tools and tracers replace the global one.
    const send = given ?? globalThis.fetch;
    const request = typeof input === "object" && "url" in input ? input : undefined;
    const method = (init?.method ?? request?.method ?? "GET").toUpperCase();
    // Only the path counts, and a relative URL is for `send` to judge.
    const path = new URL(request?.url ?? String(input), "http://localhost").pathname;
    if (!interceptor.concerns(method, path)) return send(input, init);

    const headers = new Headers(init?.headers ?? request?.headers);
    const source = init?.body ?? request?.body;
    const written = typeof source === "string" ? source : new Uint8Array(await new Response(source).arrayBuffer());
    const bytes = typeof written === "string" ? Buffer.from(written) : written;
    const [refusal, body, notes, wayBack] = interceptor.request(path, bytes, headers.get("authorization") ?? "");
    (onNote ? report : warn)(notes);
    if (refusal) return new Response(refusal[1], { status: refusal[0], headers: { "content-type": "application/json" } });

    const sent = { ...init, body: body ?? written };
    if (body !== null && headers.has("content-length")) {
      headers.delete("content-length");
      sent.headers = headers;
    }
    const response = await send(input, sent);
    if (!wayBack || !response.ok || !response.body) return response;
    return mapped(response, wayBack.reply(response.headers.get("content-type") ?? ""), report);
  };
}

/** @param {Response} response @param {ReplyMapper} mapper @param {(notes: string) => void} report */
async function mapped(response, mapper, report) {
  const headers = new Headers(response.headers);
  // `fetch` has decompressed the body, and its length is about to change.
  headers.delete("content-encoding");
  headers.delete("content-length");
  const finish = () => {
    const [bytes, notes, added] = mapper.finish();
    report(notes);
    for (const [name, value] of added) headers.set(name, value);
    return bytes;
  };
  const pieces = /** @type {AsyncIterable<Uint8Array>} */ (response.body);

  let body;
  if (mapper.isStream()) {
    body = streamOf(/** @type {ReadableStream<Uint8Array>} */ (response.body).getReader(), mapper, finish);
  } else {
    for await (const piece of pieces) attempt(() => mapper.push(piece));
    body = finish();
  }
  const result = new Response(body, { status: response.status, statusText: response.statusText, headers });
  return Object.defineProperty(result, "url", { value: response.url });
}

/**
 * It reads only when it is read, and cancels its source when it is cancelled.
 * @param {ReadableStreamDefaultReader<Uint8Array>} source @param {ReplyMapper} mapper @param {() => Uint8Array} finish
 */
function streamOf(source, mapper, finish) {
  return new ReadableStream({
    async pull(controller) {
      try {
        for (;;) {
          const { done, value } = await source.read();
          const bytes = done ? finish() : attempt(() => mapper.push(value));
          if (bytes.length > 0) controller.enqueue(bytes);
          if (done) controller.close();
          if (done || bytes.length > 0) return;
        }
      } catch (error) {
        finish();
        // A source that has failed cannot be cancelled, and need not be.
        await source.cancel(error).catch(() => {});
        throw error;
      }
    },
    cancel(reason) {
      finish();
      return source.cancel(reason);
    },
  });
}

module.exports = { createFetch };
