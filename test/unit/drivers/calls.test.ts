import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, credentials, status, type ServiceError } from "@grpc/grpc-js";
import { expect } from "chai";
import { CallError, Calls } from "../../../lib/sdk/drivers/calls.js";
import { GRPC_CODES } from "../../../lib/sdk/drivers/grpc/codes.js";
import { relayGrpc } from "../../../lib/sdk/drivers/grpc/relay.js";
import { keepListening, serveGrpc, type Listener } from "../../../lib/sdk/drivers/grpc/server.js";
import { define } from "../../../lib/sdk/drivers/grpc/services.js";
import { useLocalNode } from "../../support/local-node.js";

const SERVICE = { file: "device-plugin.proto", name: "v1beta1.DevicePlugin" };
const METHOD = "GetPreferredAllocation";

type Loose = ReturnType<typeof JSON.parse>;

async function until(test: () => unknown) {
  while (!test()) await sleep(5);
}

for (const transport of ["a server", "a relay"]) {
  describe(`the calls of ${transport}`, () => {
    const { node, pathOf } = useLocalNode();

    async function start() {
      const calls = new Calls<Loose>({ codes: GRPC_CODES });
      const done: string[] = [];
      const listeners = new Set<Listener>();
      const handlers = {
        [METHOD]: ({ containers: [{ available }] }: Loose) => {
          if (available[0] === "refused") throw new CallError("NotFound", "no such widget: 100% sûr");
          done.push(available[0].slice(0, 10));
          return { containers: [{ ids: available }] };
        },
        ListAndWatch: (_: unknown, listener: Listener) => keepListening(listeners, listener),
      };
      const isRelayed = transport === "a relay";
      const serve = () =>
        serveGrpc(node, pathOf(isRelayed ? "real" : "front"), isRelayed ? new Calls() : calls, [[SERVICE, handlers]]);
      const server = await serve();
      if (isRelayed)
        await relayGrpc(node, { listen: pathOf("front"), target: server.path, calls, services: [SERVICE] });

      const methods = await define(SERVICE);
      const connect = () => {
        const options = { "grpc.use_local_subchannel_pool": 1 };
        const client = new Client(`unix:${pathOf("front")}`, credentials.createInsecure(), options);
        node.defer(() => client.close());
        return client;
      };
      const ask = (id: string, client = connect()) => {
        const { path, requestSerialize, responseDeserialize } = methods[METHOD]!;
        let cancel!: () => void;
        const result = new Promise<string>((resolve) => {
          const request = { containers: [{ available: [id] }] };
          const call = client.makeUnaryRequest(
            path,
            requestSerialize,
            responseDeserialize,
            request,
            (error, answer: Loose) =>
              resolve(error ? `${status[error.code]}: ${error.details}` : answer.containers[0].ids[0]),
          );
          cancel = () => call.cancel();
        });
        return Object.assign(result, { cancel });
      };
      const watch = () => {
        const { path, requestSerialize, responseDeserialize } = methods.ListAndWatch!;
        return connect().makeServerStreamRequest(path, requestSerialize, responseDeserialize, {});
      };
      return { calls, done, listeners, server, serve, connect, ask, watch };
    }

    it("are recorded with their requests, answers and errors", async () => {
      const { calls, ask, connect } = await start();
      const [client, large] = [connect(), "x".repeat(2_000_000)];

      expect(await ask("a", client)).to.equal("a");
      expect(await ask("refused", client)).to.equal("NOT_FOUND: no such widget: 100% sûr");
      expect((await ask(large, client)) === large).to.equal(true);
      expect(calls.of(METHOD).map(({ outcome }) => outcome)).to.eql(["OK", "NotFound", "OK"]);
      expect(calls.all[0]).to.deep.nested.include({
        "request.containers[0].available": ["a"],
        "answer.containers[0].ids": ["a"],
      });
    });

    it("fail without being carried out, as often as asked and only where aimed", async () => {
      const { calls, done, ask } = await start();
      const when = ({ containers }: Loose) => containers[0].available[0] !== "spared";
      calls.inject({ method: "Allocate", fail: "Internal" });
      calls.inject({ method: METHOD, when, times: 1, fail: "Aborted", message: "busy" });

      expect([await ask("spared"), await ask("a"), await ask("b")]).to.eql(["spared", "ABORTED: busy", "b"]);
      expect(done).to.eql(["spared", "b"]);
    });

    it("are carried out when their answer is lost", async () => {
      const { calls, done, ask } = await start();
      calls.inject({ loseAnswer: "DeadlineExceeded", message: "lost" });

      expect(await ask("a")).to.equal("DEADLINE_EXCEEDED: lost");
      expect(done).to.eql(["a"]);
      expect(calls.all[0])
        .to.include({ outcome: "DeadlineExceeded", fault: "loseAnswer" })
        .and.to.have.property("doneAt");
    });

    for (const [fault, doneMeanwhile] of [
      [{ hold: "request" }, []],
      [{ delay: 3600 }, []],
      [{ hold: "answer" }, ["a"]],
    ] as const) {
      it(`wait under ${JSON.stringify(fault)} until it is lifted`, async () => {
        const { calls, done, ask } = await start();
        const injected = calls.inject({ ...fault, times: 1 });
        const held = ask("a");
        await until(() => injected.calls.length > 0);
        await ask("b");

        expect(await Promise.race([held, "held"])).to.equal("held");
        expect(done).to.have.members([...doneMeanwhile, "b"]);
        injected.lift();
        expect(await held).to.equal("a");
      });
    }

    it("go on after a delay", async () => {
      const { calls, ask } = await start();
      calls.inject({ delay: 0.05 });

      expect(await ask("a")).to.equal("a");
      expect(calls.all[0]!.beganAt! - calls.all[0]!.arrivedAt).to.be.above(0.04);
    });

    it("are never carried out if the caller gives up while they are held", async () => {
      const { calls, done, ask } = await start();
      const injected = calls.inject({ hold: "request" });
      const held = ask("a");
      await until(() => injected.calls.length > 0);
      held.cancel();
      await until(() => calls.all[0]!.outcome);
      injected.lift();
      await ask("b");

      expect(calls.all[0]!.outcome).to.equal("abandoned");
      expect(done).to.eql(["b"]);
    });

    it("may be streams, which end with their caller or their server", async () => {
      const { listeners, watch, server, serve, ask } = await start();
      const [left, cut] = [watch().on("error", () => {}), watch()];
      await until(() => listeners.size === 2);
      for (const { send } of listeners) send({ devices: [{ id: "a" }] });
      expect((await once(cut, "data"))[0].devices[0].id).to.equal("a");
      left.cancel();
      await until(() => listeners.size === 1);

      const [[error]] = await Promise.all([once(cut, "error") as Promise<ServiceError[]>, server.close()]);
      expect(error!.code).to.equal(status.UNAVAILABLE);
      await until(() => listeners.size === 0);
      await serve();
      expect(await ask("a")).to.equal("a");
    });
  });
}

describe("a fault", () => {
  const calls = new Calls({ methods: ["Allocate"], codes: GRPC_CODES });

  for (const [fault, words] of [
    [{ method: "Alocate", fail: "Internal" }, 'no method "Alocate": name one of Allocate'],
    [{ fail: "INTERNAL" }, '"fail" must be one of Canceled'],
    [{ fail: "Internal", delay: 1 }, "exactly one of"],
    [{ method: "Allocate" }, "exactly one of"],
    [{ hold: true }, '"request" or "answer"'],
    [{ delay: "1s" }, "a number of seconds"],
    [{ fail: "Internal", times: 0 }, "above 0"],
    [{ fial: "Internal" }, 'no field "fial"'],
    ["Allocate", "is an object"],
  ] as const)
    it(`is refused as ${JSON.stringify(fault)}`, () => expect(() => calls.inject(fault as Loose)).to.throw(words));
});
