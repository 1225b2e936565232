# How `biomtdnn adapt` trains. It supplies the model, the rows and the output itself.
output: runs/adapt
tasks: [clinical-sample]
learning_rate: 2.0e-5  # Twice this gained 1.3 more points on HealthVer dev, and lost 1.4 more on the earlier task.
batch_size: 16
epochs: 2
