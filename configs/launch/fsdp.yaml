# One machine, with the weights, gradients and optimiser state divided among its GPUs.
# Set --num_processes to their number. biomtdnn shards each encoder layer, and needs no other fsdp_ key.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
fsdp_config:
  fsdp_version: 2
  fsdp_reshard_after_forward: true
num_machines: 1
num_processes: 2
mixed_precision: "no"  # so that `precision` decides: bf16 only on a GPU that has it
use_cpu: false
