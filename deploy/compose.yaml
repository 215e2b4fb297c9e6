# BioAgent with two workers on PostgreSQL:
#   CANDOR_API_KEY=… POSTGRES_PASSWORD=… docker compose -f deploy/compose.yaml up
# The password goes into an address, so keep it to letters and digits. RESULTS is the folder of result files.
name: bioagent

x-bioagent: &bioagent
  build: ..
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    CANDOR_STORE: postgres://candor:${POSTGRES_PASSWORD:?set a password}@postgres/candor
    CANDOR_API_KEY: ${CANDOR_API_KEY:?set a key}
    AGENT_MODEL:
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
    NCBI_API_KEY:
    NCBI_EMAIL:
  volumes:
    - ${RESULTS:-../examples/results}:/results:ro

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: candor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=candor]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  server:
    <<: *bioagent
    command: [bioagent, serve, --listen, "0.0.0.0:8001", --results, /results]
    ports:
      - 127.0.0.1:8001:8001

  worker:
    <<: *bioagent
    command: [bioagent, worker, --results, /results]
    deploy:
      replicas: 2

volumes:
  postgres:
