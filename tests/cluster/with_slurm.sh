#!/bin/sh
# Run a command beside a one-node Slurm, whose files go in the current folder. Call this as the
# first process of new network, host name, mount and process namespaces, which end with it.
set -eu
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # Slurm resolves no name on a host that has only 127.0.0.1.
mount -t tmpfs none /run
mkdir /run/munge /run/slurm state spool
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file "$PWD/munge.log" --seed-file /run/munge/seed

export SLURM_CONF="$PWD/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 State=IDLE
PartitionName=test Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd -N localhost
"$@"
squeue --noheader --states=PENDING,RUNNING > left-in-queue
