import { check, eventually, expect, nodeTime, pods, requiring, useNode } from "nodeproof";

const DROP_IN = "/run/systemd/system/kubelet.service.d/nodeproof-stdout.conf";
const FLUSH_SECONDS = 15;
/** By default the kubelet flushes every 5 s. */
const HELD_SECONDS = 8;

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
          // At this verbosity the kubelet tells of its housekeeping every two seconds.
          const file = await splitStreams(format, {
            verbosity: 4,
            options: { [format]: { infoBufferSize: "8Mi" } },
            flushFrequency: `${FLUSH_SECONDS}s`,
          });

          // Each error flushes the buffer too, and a kubelet logs some as it starts.
          const bytes = await eventually(`it has written nothing for ${HELD_SECONDS} s`, async () => {
            const now = await nodeTime(node);
            const [size, time = NaN] = (await node.sh('stat --format="%s %.3Y" "$1"', file)).split(" ").map(Number);
            expect(now - time, "the seconds since its last write").to.be.above(HELD_SECONDS);
            return String(size);
          });
          await eventually("it writes what it has held back", async () =>
            expect(await node.sh('tail --bytes="+$2" "$1"', file, bytes)).to.include("SyncLoop (housekeeping)"),
          );
        },
      );
    });
  }
});
