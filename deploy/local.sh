#!/bin/sh
# Run a cluster on this machine until Ctrl-C. It uses TLS, as other users can reach loopback too.
# Further arguments go to `dask worker`.
#
#   deploy/local.sh [PORT [--nworkers 4]]
#   motifdask demo --scheduler tls://127.0.0.1:8786
set -eu
: "${DASK_CONFIG:?set it to the folder that credentials.sh made}"
port=${1:-8786}
[ $# -eq 0 ] || shift
here=$(dirname -- "$0")
"$here/scheduler.sh" 127.0.0.1 --port "$port" &
scheduler=$!
"$here/worker.sh" "127.0.0.1:$port" 127.0.0.1 "$@" &
workers=$!
trap 'kill "$workers" "$scheduler" 2>/dev/null; wait' EXIT
trap exit INT TERM
wait "$scheduler"
