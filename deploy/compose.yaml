# From the project's root, beside commitcast.toml and .env:
#   docker compose --file deploy/compose.yaml --env-file .env up --detach --build
name: commitcast

services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    env_file: ../.env
    environment:
      COMMITCAST_DATABASE: postgresql://commitcast@database/commitcast
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/data
      # On disk, since large input waits there.
      - /tmp
      - type: bind
        source: ../commitcast.toml
        target: /data/commitcast.toml
        read_only: true
        bind:
          create_host_path: false
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: commitcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=commitcast]
      interval: 5s
      retries: 12

volumes:
  data:
  database:
