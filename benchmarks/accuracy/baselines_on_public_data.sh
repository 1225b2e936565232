#!/bin/sh
# Train the baselines whose scores docs/train/baselines.md gives. A finished run is skipped.
# Usage: baselines_on_public_data.sh GLOVE_FILE [OUTPUT]
set -eu
out=${2:-runs/baselines}
small="hidden_size=100 batch_size=64"

snli() {
    name=$1
    shift
    biomtdnn train "$@" tasks=snli-sample output="$out/snli/$name"
    scores="$out/snli/$name/snli-dev.json"
    [ -s "$scores" ] || biomtdnn evaluate "$out/snli/$name/model" snli --split dev >"$scores"
}

covid() {
    name=$1
    shift
    biomtdnn train "$@" tasks=check-covid output="$out/check-covid/$name"
}

for model in esim infersent; do
    snli $model $model word_vectors="$1" $small epochs=12 patience=2
    snli $model-hypothesis-only $model word_vectors="$1" $small epochs=12 patience=2 hypothesis_only=true
done
snli features features

for config in infersent infersent-knowledge esim esim-knowledge; do
    covid $config $config init_from="$out/snli/${config%%-*}/model" $small epochs=12 patience=3
done
covid esim-dropout esim init_from="$out/snli/esim/model" $small epochs=12 patience=3 dropout=0.5
covid features features
covid bicnn-mi bicnn-mi word_vectors="$1" epochs=8
covid hypothesis-only hypothesis-only encoder=sentence-transformers/all-MiniLM-L6-v2 optimizer=adamw batch_size=16

# These have no dropout, like the ESIM that they start from and are compared with.
definitions() {
    name=$1
    shift
    covid "esim-definitions$name" esim-definitions init_from="$out/snli/esim/model" $small epochs=12 patience=3 \
        dropout=0 "$@"
}
definitions ""
definitions -dropout dropout=0.5
definitions -lstm definitions.bidirectional=false
definitions -no-attention definitions.attention=false
definitions -lstm-no-attention definitions.bidirectional=false definitions.attention=false
definitions -several definitions.per_concept=3

biomtdnn ensemble "$out/check-covid/esim-definitions" "$out/check-covid/infersent" --output "$out/check-covid/ensemble"
biomtdnn ensemble "$out/snli/esim" "$out/snli/infersent" --output "$out/snli/ensemble"
biomtdnn evaluate "$out/snli/ensemble/model" snli --split dev >"$out/snli/ensemble/snli-dev.json"
biomtdnn leaderboard "$out"
