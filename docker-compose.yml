# docs/service.md says how to start this. There are no default passwords.
name: promptaste

x-client: &client
  # The server's service builds this image. Compose can refuse several builds of one tag.
  image: promptaste
  pull_policy: never
  init: true
  environment:
    PREFECT_API_URL: http://server:4200/api
    PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?Set PREFECT_PASSWORD in .env}
    # For a remote store. Each is passed on only if it is set.
    PROMPTASTE_REMOTE:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
  volumes:
    - store:/store
    - model-cache:/cache
    - ${PROMPTASTE_CONFIG_DIR:-./examples}:/config

x-worker: &worker
  <<: *client
  restart: unless-stopped
  # HF_TOKEN, and endpoints' keys under the names that recipes give them. .env has passwords that no worker needs.
  env_file:
    - path: keys.env
      required: false
  depends_on:
    deploy:
      condition: service_completed_successfully
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
    interval: 30s
    start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      retries: 12

  server:
    build: .
    image: promptaste
    init: true
    restart: unless-stopped
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      # In memory, a restart would lose a running regeneration's lease, and so cancel it.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_HOME: /prefect
      PREFECT_SERVER_CSRF_PROTECTION_ENABLED: "true"
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200,http://localhost:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    volumes:
      - prefect:/prefect
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 90s

  deploy:
    <<: *client
    command: [promptaste, deploy, /config/promptaste.toml]
    depends_on:
      server:
        condition: service_healthy

  cpu-worker:
    <<: *worker
    command: [promptaste, worker, cpu, --healthcheck]

  # One worker per GPU: copy this service for each further one, with its own device id.
  cuda-worker:
    <<: *worker
    profiles: [cuda]
    command: [promptaste, worker, cuda, --healthcheck]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["0"]
              capabilities: [gpu]

  # Serves the cuda pool on a machine with no GPU. It needs device = "cpu" under [cuda_pool].
  no-gpu-worker:
    <<: *worker
    profiles: [no-gpu]
    command: [promptaste, worker, cuda, --healthcheck]

volumes:
  database:
  prefect:
  store:
  model-cache:
