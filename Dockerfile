# The images of compose.yaml. With no registry in reach, scripts/images.sh builds
# them from this file too: it replaces the build stage and these two bases.
ARG NGINX=nginx:1.28.0-bookworm
ARG REDIS=redis:7.4.2-bookworm

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/faultshop ./cmd/faultshop && mkdir /out/empty

# Every Go node: the services, etcd and Toxiproxy.
FROM scratch AS node
COPY --from=build /out/faultshop /usr/local/bin/faultshop
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65534:65534 /out/empty /data
COPY --from=build --chown=65534:65534 /out/empty /keys
USER 65534:65534
ENTRYPOINT ["faultshop"]

# nginx, run by its agent.
FROM ${NGINX} AS nginx
COPY --from=build /out/faultshop /usr/local/bin/faultshop
COPY --from=build --chown=65534:65534 /out/empty /data
COPY --from=build --chown=65534:65534 /out/empty /keys
USER 65534:65534
STOPSIGNAL SIGTERM
ENTRYPOINT ["faultshop"]

FROM ${REDIS} AS redis
USER 65534:65534
ENTRYPOINT ["redis-server"]
