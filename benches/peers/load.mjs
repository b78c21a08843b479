// usage: load.mjs PORT BODY COUNT [CONNECTIONS] [PATH]
// Posts BODY to a Chat endpoint on loopback COUNT times, by default over 16 connections, and prints the seconds
// taken. A `@SERIAL@` in BODY becomes a number that no request had before.
// It uses bare sockets because Node's HTTP client is slower than the servers that it would measure.
import { connect } from "node:net";

const [port, body, count, connections = 16, path = "/v1/chat/completions"] = process.argv.slice(2);
const requestWith = (text) =>
  Buffer.from(
    `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer test\r\n` +
      `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`,
  );
const fixed = body.includes("@SERIAL@") ? undefined : requestWith(body);
let left = Number(count);

function isWhole(reply) {
  const head = reply.indexOf("\r\n\r\n");
  if (head < 0) return false;
  const length = /content-length: (\d+)/i.exec(reply.slice(0, head));
  return length ? reply.length >= head + 4 + Number(length[1]) : reply.endsWith("\r\n0\r\n\r\n");
}

function connection() {
  return new Promise((resolve, reject) => {
    let reply = "";
    const next = () => {
      reply = "";
      if (left-- > 0) return socket.write(fixed ?? requestWith(body.replace("@SERIAL@", `${process.pid}-${left}`)));
      resolve();
      socket.destroy();
    };
    const callback = (size, buffer) => {
      reply += buffer.latin1Slice(0, size);
      if (!isWhole(reply)) return;
      if (!reply.startsWith("HTTP/1.1 200")) throw new Error(reply);
      next();
    };
    const onread = { buffer: Buffer.alloc(65536), callback };
    const socket = connect({ host: "127.0.0.1", port: Number(port), noDelay: true, onread }, next);
    socket.on("error", reject).on("close", () => reject(new Error("the server closed the connection")));
  });
}

const start = performance.now();
await Promise.all(Array.from({ length: Number(connections) }, connection));
console.log((performance.now() - start) / 1000);
