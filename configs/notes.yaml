# Recipe: a model that checks statements against whole notes, trained on a CPU with open data.
output: runs/notes
pretrain: pretrain-notes
finetune: finetune-notes
control: false
next_command: verify MODEL NOTE.txt SUMMARY.txt
