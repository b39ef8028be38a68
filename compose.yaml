# PostGIS with two workers. Untested: see docs/operations.md.
x-damagemap: &damagemap
  build:
    dockerfile_inline: |
      FROM python:3.12-slim
      COPY . /source
      RUN pip install --no-cache-dir '/source[worker]'
      ENTRYPOINT ["damagemap"]
  environment:
    DAMAGEMAP_DATABASE_URL: postgresql://postgres@postgis/damagemap
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    DAMAGEMAP_HOME: /shared/home
    XDG_CACHE_HOME: /shared/cache
  volumes:
    - shared:/shared
    - ${INPUT_FOLDER:-./input}:/input:ro
  depends_on:
    postgis:
      condition: service_healthy

services:
  postgis:
    image: postgis/postgis:17-3.5
    environment:
      POSTGRES_DB: damagemap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1
      interval: 5s

  worker:
    <<: *damagemap
    command: worker
    restart: on-failure
    deploy:
      replicas: 2

  damagemap:
    <<: *damagemap
    profiles: [command]

volumes:
  database:
  shared:
