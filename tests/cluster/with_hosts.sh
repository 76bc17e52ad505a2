#!/bin/sh
# with_hosts.sh DEPLOY COMMAND...: run a command on host 10.9.0.1, which has the scheduler, with a
# worker on host 10.9.0.2. Call this as the first process of new network, mount and process
# namespaces, which end with it.
set -eu
deploy=$1
shift
mount -t tmpfs none /run
ip netns add node
ip link add head type veth peer name eth0 netns node
ip address add 10.9.0.1/24 dev head
ip -n node address add 10.9.0.2/24 dev eth0
for link in lo head; do ip link set "$link" up; done
for link in lo eth0; do ip -n node link set "$link" up; done

"$deploy/scheduler.sh" 10.9.0.1 &
ip netns exec node "$deploy/worker.sh" 10.9.0.1:8786 10.9.0.2 --nworkers 1 &
"$@"
{ ss -Hltn; ip netns exec node ss -Hltn; } | awk '{print $4}' > listening
