import { createServer } from "node:http2";
import { eventually, expect, pods, serveSocket, useNode } from "nodeproof";

/** A gRPC message with no field. */
const EMPTY = Buffer.alloc(5);

describe("KubeletConfig", () => {
  const node = useNode({ versions: ">=1.27", labels: ["KubeletTracing", "Disruptive"] });

  it("sends the spans of a pod's sync and of its calls to the runtime to the endpoint of tracing", async () => {
    const received: Buffer[] = [];
    const collector = createServer((request, response) => {
      request.on("data", (chunk: Buffer) => received.push(chunk));
      request.on("end", () => {
        response.addTrailers({ "grpc-status": "0" });
        response.setHeader("content-type", "application/grpc");
        response.end(EMPTY);
      });
    });
    const path = `${await node.scratchFolder()}/collector.sock`;
    await serveSocket(node, path, (connection) => collector.emit("connection", connection));
    await node.kubelet.reconfigure({
      kubelet: { tracing: { endpoint: `unix://${path}`, samplingRatePerMillion: 1_000_000 } },
    });
    const pod = await node.run(pods.idle());

    await eventually("the spans have arrived", () => {
      const spans = Buffer.concat(received);
      const missing = ["syncPod", pod.uid, "RuntimeService/RunPodSandbox"].filter((word) => !spans.includes(word));
      expect(missing, "what they lack").to.deep.equal([]);
    });
  });
});
