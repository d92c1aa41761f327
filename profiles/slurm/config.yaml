executor: slurm
jobs: 100
# One CPU for the harness and one for the server. A timed block has the whole node anyway.
set-threads: [run_block=2, finish_cohort=2]
slurm-requeue: true
# sacct, the default, waits for ever on a cluster without accounting.
slurm-status-command: squeue
# The plugin polls at this interval. A short block takes about as long.
slurm-init-seconds-before-status-checks: 7
seconds-between-status-checks: 1
latency-wait: 60
