#!/bin/sh
# Start a scheduler that accepts only holders of the key. Further arguments go to `dask scheduler`.
#
#   deploy/scheduler.sh THIS_HOST [--port 8786] [--scheduler-file FILE]
set -eu
: "${DASK_CONFIG:?set it to the folder that credentials.sh made}"
host=${1:?usage: scheduler.sh THIS_HOST [OPTION...]}
shift
exec dask scheduler --protocol tls --host "$host" \
    --no-dashboard --dashboard-address 127.0.0.1:0 "$@"
