#!/bin/bash
# Makes the shipped model from nothing but simulated patients, as WORK/model/model.safetensors. To ship it, copy
# that to models/physics.safetensors and build again. A second run carries on where the first stopped.
#
# Usage: recipe.sh BUILD WORK
set -euo pipefail
build=$1 work=$2

# These are left out because their 3D flow settles slowly, or not at all.
slow="45033|45043|45044|45045|45047|46002|46004|46005|46011|46015|46017|46020|46104|46106|46109|46110"
seeds=$({ seq 40001 40081; seq 45001 45048; seq 46001 46022; seq 46101 46112; } | grep -Evx "$slow")
xargs -n 1 -P "$(nproc)" "$(dirname "$0")/label.sh" "$build" "$work" <<<"$seeds"

# Runs of four seeds are held out together, so that validation has every kind of case.
{
  echo case,mask,pressures,split
  for seed in $seeds; do
    split=train
    if ((seed % 100 / 4 % 5 == 2)); then split=validation; fi
    echo "$seed,$seed/$(cut -d ' ' -f 1 "$work/$seed/done"),$seed/3d,$split"
  done
} >"$work/cases.csv"
"$build/ostium" dataset "$work/cases.csv" -o "$work/dataset"

# The last step is kept, not the best, so that the validation cases serve the intervals alone.
"$build/ostium" train "$work/dataset" --validate-every 1000000 -o "$work/model"
