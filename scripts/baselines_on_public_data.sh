#!/bin/sh
# This path forwards to benchmarks/accuracy/baselines_on_public_data.sh.
exec sh "$(dirname "$0")/../benchmarks/accuracy/baselines_on_public_data.sh" "$@"
