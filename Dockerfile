# nodeproof for existing clusters, as docs/in-cluster.md runs it. It has neither Docker nor kind.
# BASE needs Node, sh, tar and gzip. BUILDER also needs npm, and a way to its packages.
ARG BASE=node:22-slim
ARG BUILDER=$BASE

FROM $BUILDER AS build
WORKDIR /opt/nodeproof
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm -r lib suites scripts dist/scripts \
  && chmod -R a+rX . \
  && chmod a+x dist/lib/cli/main.js dist/lib/cli/pod/main.js

FROM $BASE
COPY --from=build /opt/nodeproof /opt/nodeproof
# The last link lets a spec file in any folder import the package.
RUN mkdir -p /usr/local/bin /node_modules \
  && ln -s /opt/nodeproof/dist/lib/cli/main.js /usr/local/bin/nodeproof \
  && ln -s /opt/nodeproof/dist/lib/cli/pod/main.js /usr/local/bin/nodeproof-pod \
  && ln -s /opt/nodeproof /node_modules/nodeproof
USER 65532:65532
ENV HOME=/tmp
WORKDIR /tmp
ENTRYPOINT ["nodeproof"]
CMD ["--help"]
