// usage: fixed_upstream.mjs BODY
// Answers every request with BODY, at less cost than any gateway in front of it. Prints its URL first.
import { createServer } from "node:net";

const body = process.argv[2];
const head = `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
const response = Buffer.from(`${head}\r\n\r\n${body}`);

const server = createServer({ noDelay: true }, (socket) => {
  let request = "";
  socket.on("error", () => socket.destroy());
  socket.on("data", (bytes) => {
    request += bytes.latin1Slice();
    const end = request.indexOf("\r\n\r\n");
    if (end < 0 || request.length < end + 4 + Number(/content-length: (\d+)/i.exec(request)?.[1] ?? 0)) return;
    request = "";
    socket.write(response);
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
