# A lab server: tierfit with accounts, on Postgres, Redis and Celery. See docs/lab-server.md.
name: tierfit

x-service: &service
  restart: unless-stopped
  # Docker's own 10 s are too few to finish requests and hand running jobs back.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-tierfit: &tierfit
  <<: *service
  build: .
  init: true
  # Further TIERFIT_* settings go in this file.
  env_file: [{ path: .env, required: false }]
  environment:
    TIERFIT_DATABASE_URL: postgresql://tierfit@/tierfit?host=/var/run/postgresql
    TIERFIT_BROKER_URL: redis://redis:6379/0
    # Docker keeps all its volumes on one disk, so this one shows the room that Postgres has.
    TIERFIT_DATABASE_DISK: /var/run/postgresql
    TIERFIT_LOGIN: "true"
    TIERFIT_PUBLIC_URL: ${TIERFIT_PUBLIC_URL:-http://127.0.0.1:${PORT:-8000}}
  volumes: ["socket:/var/run/postgresql"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *tierfit
    command: [tierfit, serve, --host, 0.0.0.0, --port, "8000"]
    # On loopback, for a TLS proxy on this machine: passwords must not cross a network in clear.
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    networks: [front, back]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/api/v1/health")
      interval: 10s
      start_period: 30s

  worker:
    <<: *tierfit
    command: [tierfit, worker]
    networks: [back]
    cpu_shares: 512  # pages stay quick while jobs use every processor
    healthcheck:
      test: [CMD, tierfit, check]
      interval: 60s
      start_period: 30s

  # It has no network. Only the containers that mount its socket can reach it, so there is no
  # password to choose, store or leak.
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    network_mode: none
    stop_grace_period: 2m  # for its last checkpoint; once killed, it must recover at the next start
    # The details of an error quote the row.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: tierfit
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["database:/var/lib/postgresql/data", "socket:/var/run/postgresql"]
    healthcheck:
      # Over its own loopback, because the socket answers before the first set-up has ended.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tierfit]
      interval: 2s
      retries: 30
      # Recovery after a crash can take minutes, and `web` and `worker` start only if it is healthy.
      start_period: 10m

  redis:
    <<: *service
    image: redis:7
    user: redis
    # Messages only wake workers, and the sweep sends lost ones again, so nothing is saved.
    command: [redis-server, --save, ""]
    networks: [back]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

networks:
  front:
  back:
    internal: true

volumes:
  database:
  socket:
