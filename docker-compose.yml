# A Redis for camel-coord, on this machine only. See docs/operations.md.
#
#   docker compose up -d
#   camel-coord install --profile NAME --redis redis://127.0.0.1:6379
#
# Set REDIS_PASSWORD to require a password, and REDIS_PORT to use another port.
# `--profile tracing` adds Jaeger.
name: camel-coord

services:
  redis:
    image: redis:8-alpine
    command:
      - redis-server
      - --appendonly
      - "yes"
      # An evicted key would be a forgotten count.
      - --maxmemory-policy
      - noeviction
      # Docker forwards from another address; `ports` is what keeps others out.
      - --protected-mode
      - "no"
      - --requirepass
      - ${REDIS_PASSWORD:-}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379
    volumes:
      - redis-data:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 3s
      retries: 5
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.15.0
    profiles: [tracing]
    ports:
      - 127.0.0.1:16686:16686 # the UI
      - 127.0.0.1:4317:4317 # OTLP over gRPC
      - 127.0.0.1:4318:4318 # OTLP over HTTP
    restart: unless-stopped

volumes:
  redis-data:
