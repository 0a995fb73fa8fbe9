# tierfit on Postgres, Redis and Celery. docs/running.md says how to start it.
name: tierfit

x-tierfit: &tierfit
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-environment: &environment
  TIERFIT_DATABASE_URL: postgresql://tierfit@postgres/tierfit
  TIERFIT_BROKER_URL: redis://redis:6379/0
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a database password and put it in .env}

services:
  web:
    <<: *tierfit
    # A published port reaches the container's own address, so the server must listen on it.
    command: [tierfit, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    environment:
      <<: *environment
      TIERFIT_LOGIN: "true"
    networks: [front, back]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/api/v1/health")
      interval: 10s

  worker:
    <<: *tierfit
    command: [tierfit, worker]
    environment: *environment
    networks: [back]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tierfit
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tierfit]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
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
