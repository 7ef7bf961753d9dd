import { check, eventually, expect, nodeTime, pods, requiring, useNode } from "nodeproof";

const DROP_IN = "/run/systemd/system/kubelet.service.d/nodeproof-stdout.conf";
/** It is 5 s by default. */
const FLUSH_SECONDS = 15;

const GATE = { featureGates: { LoggingAlphaOptions: true } };

const FORMATS = [
  { format: "text", versions: ">=1.30" },
  { format: "json", versions: ">=1.25" },
];

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  /** Restarts the kubelet with its standard output in a file, whose path it returns. */
  async function splitStreams(format: string, logging: object = {}): Promise<string> {
    const file = `${await node.scratchFolder()}/stdout`;
    node.defer(() => node.sh('rm -f "$1"; systemctl daemon-reload', DROP_IN));
    await node.writeFile(DROP_IN, `[Service]\nStandardOutput=append:${file}\nStandardError=journal\n`);
    await node.sh("systemctl daemon-reload");
    await node.kubelet.reconfigure({
      flags: [`--log-${format}-split-stream`],
      kubelet: { ...GATE, logging: { format, verbosity: 2, ...logging } },
    });
    return file;
  }

  for (const { format, versions } of FORMATS) {
    describe(`with ${format} logs,`, () => {
      useNode({ versions, labels: ["LoggingAlphaOptions"] });

      it("takes splitStream from its file", async () => {
        const logging = { format, options: { [format]: { splitStream: true } } };
        await node.kubelet.reconfigure({ kubelet: { ...GATE, logging } }, { prove: false });
        const shown = (await node.configz()).logging as typeof logging;

        check("splitStream in /configz", shown.options[format]?.splitStream ?? false, (it) => it.to.equal(true));
      });

      it("writes information to its standard output when its streams are split, and only errors to the other", async () => {
        const file = await splitStreams(format);
        const pod = await node.submit(pods.idle({ container: { image: "nodeproof.test/absent" } }));
        const arrival = new RegExp(`SyncLoop ADD.*${pod.name}`);
        const failure = new RegExp(`Error syncing pod.*${pod.name}`);

        await eventually("its standard output has the pod's arrival", async () =>
          expect(await node.readFile(file)).to.match(arrival),
        );
        await eventually("its standard error has the pod's failure", async () =>
          expect(await node.kubelet.journal()).to.match(failure),
        );
        expect(await node.kubelet.journal(), "its standard error").to.not.match(arrival);
        expect(await node.readFile(file), "its standard output").to.not.match(failure);
      });

      requiring({ versions: ">=1.28" }).it(
        "keeps information in a buffer of infoBufferSize until flushFrequency has passed",
        async () => {
          const before = await nodeTime(node);
          const file = await splitStreams(format, {
            options: { [format]: { infoBufferSize: "8Mi" } },
            flushFrequency: `${FLUSH_SECONDS}s`,
          });

          const writtenAt = await eventually("it has flushed", async () => {
            const [bytes, time = NaN] = (await node.sh('stat --format="%s %.3Y" "$1"', file)).split(" ").map(Number);
            expect(bytes, "the bytes of its standard output").to.be.above(0);
            return time;
          });
          check("the seconds until its first flush", writtenAt - before, (it) => it.to.be.at.least(FLUSH_SECONDS));
        },
      );
    });
  }
});
