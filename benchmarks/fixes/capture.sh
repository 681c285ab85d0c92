#!/usr/bin/env bash
# Usage: capture.sh OUT_DIR KERNEL...     (.cu and .py files, on a Hopper GPU)
# Builds each family and profiles every combination of its fixes. For each launch, OUT_DIR gets
# FAMILY.FIXED.ncu-rep and its raw, source, basic and details CSVs; for each program, a .times file and a log.
# JOBS programs run at once (3), taking turns on the GPU. None starts after STOP_AFTER seconds.
set -u
export LC_ALL=C
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
mkdir -p "$1" && out=$(cd "$1" && pwd) && shift && cp "$here"/fixes.cuh "$here"/triton_fixes.py "$@" "$work" || exit 1
cd "$work" || exit 1
started=$(date +%s)

list_programs() {
    for source in "$@"; do
        family=$(basename "${source%.*}")
        echo "$family"
        if grep -q '"debug-build"' "$family".*; then echo "$family.debug"; fi
    done
}

build() {
    local family=${1%.debug} flags="-O3 -lineinfo"
    if [ "$1" != "$family" ]; then flags=-G; fi
    if [ -f "$family.cu" ]; then nvcc -std=c++17 -arch=sm_90 $flags "$family.cu" -o "$1" >"$out/$1.log" 2>&1; fi
    touch "$1.built"
}

profile() {
    local command=("./$1")
    if [ -f "$1.py" ]; then command=(python3 "$1.py"); fi
    until [ -f "$1.built" ]; do sleep 0.2; done
    if (($(date +%s) - started > ${STOP_AFTER:-86400})); then echo "skipped: $1" >&2; return; fi
    timeout -k 2 90 ncu --set full --clock-control none --profile-from-start off --import-source yes \
        -f -o "$1.ncu-rep" "${command[@]}" >>"$out/$1.log" 2>&1 || { echo "failed: $1"; tail -n 3 "$out/$1.log"; } >&2
    grep -E '^[a-z+-]+,[0-9.]+,' "$out/$1.log" >"$out/$1.times"
    echo "$(($(date +%s) - started)) s $1" >&2
    cut -d, -f1 "$out/$1.times" | awk -v program="$1" '{ print program, NR - 1, $1 }'
}

export_launch() {
    local stem=$out/${1%.debug}.$3
    ncu --import "$1.ncu-rep" --launch-skip "$2" --launch-count 1 -f --export "$stem.ncu-rep" >/dev/null
    ncu --import "$stem.ncu-rep" --csv --page raw --print-units base >"$stem.raw.csv"
    ncu --import "$stem.ncu-rep" --csv --page source --print-source cuda,sass >"$stem.source.csv"
    ncu --import "$stem.ncu-rep" --csv --section={SpeedOfLight,LaunchStats,Occupancy,WorkloadDistribution} >"$stem.basic.csv"
    ncu --import "$stem.ncu-rep" --csv >"$stem.details.csv"
}

export -f build profile export_launch
export out started
programs=$(list_programs "$@")
echo "$programs" | nice xargs -n1 -P"$(nproc)" bash -c 'build "$0"' &
echo "$programs" | xargs -n1 -P"${JOBS:-3}" bash -c 'profile "$0"' | nice xargs -r -L1 -P"$(nproc)" bash -c 'export_launch "$0" "$@"'
wait
