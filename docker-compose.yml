# `docker compose up -d`, then `docker compose logs diurnal` for the admin key.
# Settings go in a file .env beside this one: see docs/operations.md.
name: diurnal

x-running: &running
  restart: unless-stopped
  logging: {driver: local} # it rotates

x-ours: &ours
  build: {context: ., secrets: [ca-bundle]}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  diurnal:
    <<: [*ours, *running]
    environment:
      DIURNAL_DATABASE_URL: postgresql://diurnal@postgres/diurnal
      PGPASSFILE: /var/lib/diurnal/pgpass
      DIURNAL_ADMIN_KEY:
      DIURNAL_SCHEDULER:
      DIURNAL_TRAINING_PROCESSES:
      DIURNAL_DETECTION_PROCESSES:
      DIURNAL_DASK_ADDRESS:
      DIURNAL_RETENTION_DAYS:
      DIURNAL_WEATHER_URL:
      DIURNAL_WEATHER_KEY:
      FORWARDED_ALLOW_IPS:
      HTTP_PROXY:
      HTTPS_PROXY:
      NO_PROXY:
      SSL_CERT_FILE:
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "${DIURNAL_WORKERS:-1}"]
    ports: ["${DIURNAL_LISTEN:-127.0.0.1:8000}:8000"]
    networks: [default, private]
    volumes:
      - password:/var/lib/diurnal:ro
      # At the host's path, so that the variable names it in the container too.
      - ${SSL_CERT_FILE:-./docker/ca-bundle.pem}:${SSL_CERT_FILE:-/etc/ssl/empty.pem}:ro
    stop_grace_period: 40s
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *running
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: diurnal
      POSTGRES_PASSWORD_FILE: /var/lib/diurnal/password
    networks: [private]
    volumes: ["database:/var/lib/postgresql/data", "password:/var/lib/diurnal:ro"]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      # Over TCP: the server that sets a new database up answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, diurnal]
      interval: 5s
      start_period: 2m
    depends_on:
      password: {condition: service_completed_successfully}

  password:
    <<: *ours
    entrypoint: [python, /opt/diurnal/password.py]
    network_mode: none
    volumes: ["password:/var/lib/diurnal"]
    healthcheck: {disable: true}

  # Dask runs whatever it is sent, so it is on the private network alone.
  dask-scheduler:
    <<: [*ours, *running]
    profiles: [cluster]
    entrypoint: [dask, scheduler, --port, "8786", --no-dashboard, --dashboard-address, ":8787"]
    networks: [private]
    healthcheck:
      test: [CMD, python, /opt/diurnal/health.py, "8787", /health]

  dask-worker:
    <<: [*ours, *running]
    profiles: [cluster]
    entrypoint: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard, --dashboard-address, ":8787"]
    environment:
      PGPASSFILE: /var/lib/diurnal/pgpass
    networks: [private]
    volumes: ["password:/var/lib/diurnal:ro"]
    deploy:
      replicas: ${DIURNAL_DASK_WORKERS:-2}
    healthcheck:
      test: [CMD, python, /opt/diurnal/health.py, "8787", /health]
    depends_on:
      dask-scheduler: {condition: service_healthy}
      postgres: {condition: service_healthy}

secrets:
  ca-bundle: {file: "${SSL_CERT_FILE:-./docker/ca-bundle.pem}"}

networks:
  private: {internal: true}

volumes:
  database:
  password:
