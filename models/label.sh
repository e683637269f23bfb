#!/bin/bash
# Makes one simulated patient in WORK/SEED, and solves its 3D flow in WORK/SEED/3d. A finished one is kept.
#
# Usage: label.sh BUILD WORK SEED
#   40001-40055  default phantoms
#   40056-44999  phantoms with other scanners, blood and inputs
#   45001-45999  rough single arteries, as masks
#   46000-46999  smooth tubes, as exact centerlines
#   50001-       default phantoms, only for testing
set -euo pipefail
build=$1 seed=$3 folder=$2/$3
[ -f "$folder/done" ] && exit

# pick PERIOD VALUE...: periods that share no factor keep the choices independent.
pick() {
  local period=$1
  shift
  shift $((seed % period % $#))
  echo "$1"
}

draw=() patient=() input=mask.nii.gz
if ((seed > 40055 && seed < 50000)); then
  patient=(--cardiac-output "$(pick 11 3.5 4 4.5 5 5.5 6 6.5 7 5 4.5 7.5)"
    --haematocrit "$(pick 13 0.3 0.36 0.42 0.48 0.54)" --aortic-pressure "$(pick 17 70 80 90 100 115)")
  draw=(--lesions "$(pick 4 2 3 4 5)" --pixel "$(pick 3 0.3 0.37 0.45)"
    --slice "$(pick 7 0.4 0.5 0.5 0.625 0.5 0.75 0.5)" --wall-shift "$(pick 5 0 0.1 0 0.2 0)")
fi
mkdir -p "$folder"
if ((seed > 45000 && seed < 47000)); then
  if ((seed >= 46000)); then
    input=tube.csv
    patient+=(--inlet-profile "$(pick 2 plug parabolic)")
  fi
  read -r side ostium < <("$build/bench/bench_rough_phantom" "$seed" "$folder/$input")
  patient+=(--side "$side" --ostium="$ostium")
else
  "$build/ostium" phantom --seed "$seed" "${draw[@]}" --threads 1 -o "$folder" >/dev/null 2>&1
  if ((${#draw[@]} && seed % 9 % 4 == 0 && seed % 9)); then input=truth_surface.vtp; fi
fi
"$build/ostium" ffr "$folder/$input" --model 3d "${patient[@]}" --samples 0 --threads 1 -o "$folder/3d" \
  >/dev/null 2>"$folder/log" || cat "$folder/log" >&2
rm -f "$folder"/3d/{volume.vtu,report.html,surface.vtp,wall.vtp}
echo "$input" >"$folder/done"
