# A TLS cluster in containers. It publishes no port: commands run in the client service.
#
#   export DASK_CONFIG=~/.motifdask-tls WORK=$PWD OWNER=$(id -u):$(id -g)
#   docker compose -f deploy/compose.yaml up --detach --build
#   docker compose -f deploy/compose.yaml run --rm client demo --scheduler tls://scheduler:8786
name: motifdask

x-member: &member
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  user: ${OWNER:?set it to your uid:gid}
  working_dir: ${WORK:?set it to the folder of your input and runs}
  environment:
    DASK_CONFIG: ${DASK_CONFIG:?set it to the folder that credentials.sh made}
  # The same paths as on the host, so that the settings and the run folders need no translation.
  volumes:
    - ${DASK_CONFIG}:${DASK_CONFIG}:ro
    - ${WORK}:${WORK}

services:
  scheduler:
    <<: *member
    command: [scheduler.sh, scheduler]

  worker:
    <<: *member
    command: [sh, -c, 'exec worker.sh scheduler:8786 "$$(hostname)"']
    depends_on: [scheduler]

  client:
    <<: *member
    entrypoint: [motifdask]
    depends_on: [worker]
    profiles: [client]
