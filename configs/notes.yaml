# Recipe: rebuilds the checker that ships, on a CPU, from open data.
output: runs/notes
pretrain: null
finetune: finetune-notes
control: false
next_command: example MODEL
