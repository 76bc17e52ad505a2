#!/bin/sh
# Make a cluster's TLS key, certificate and Dask settings. Whoever can read the key can run code
# on the cluster.
#
#   deploy/credentials.sh ~/.motifdask-tls && export DASK_CONFIG=~/.motifdask-tls
set -eu
: "${1:?usage: credentials.sh NEW_FOLDER}"
umask 077
mkdir -- "$1"
cd -- "$1"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 730 \
    -subj /CN=motifdask -keyout key.pem -out certificate.pem
here=$(pwd | sed "s/'/''/g")
cat > dask.yaml <<YAML
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: '$here/certificate.pem'
      scheduler: &identity
        cert: '$here/certificate.pem'
        key: '$here/key.pem'
      worker: *identity
      client: *identity
  # Dask's default hands freed memory back at once, which slows array code.
  nanny:
    pre-spawn-environ: {MALLOC_TRIM_THRESHOLD_: null}
  # Dask's HTTP pages have no login, so none are served.
  scheduler:
    http: {routes: []}
  worker:
    http: {routes: []}
YAML
