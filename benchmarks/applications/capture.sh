#!/bin/bash
# capture.sh FOLDER STAGE...: takes the measurements of README.md on a Hopper GPU, with each run's seconds in seconds.tsv.
# Stages: triton, decode, train, steps, solvers, pipelines, and `listed`, which reads lines of NAME COMMAND... from its input.
programs=$(cd "$(dirname "$0")" && pwd)/programs
mkdir -p "$1" && cd "$1" && shift || exit

timed() {
    local name=$1 start=$EPOCHREALTIME
    shift
    "$@" < /dev/null 2>&1 | while IFS= read -r line; do echo "$SECONDS $line"; done > "$name.log"
    awk -v name="$name" -v status="${PIPESTATUS[0]}" "BEGIN { printf \"%s\t%d\t%.1f\n\", name, status, $EPOCHREALTIME - $start }" | tee -a seconds.tsv
}
capture() { timed "$1" python3 -m ncuinsight capture -o "$1.zip" -- "${@:2}"; }
everything() { timed "$1.all" ncu --clock-control none --set full --import-source yes -o "$1.all" "${@:2}"; }
build() { nvcc -O3 -lineinfo -arch=sm_90 -std=c++17 -o "$1" "$programs/$1.cu"; }

for stage; do
    case $stage in
        triton) capture triton python3 "$programs/attention_scores.py" ;;
        decode | train) capture "$stage" python3 "$programs/llama.py" "$stage" ;;
        steps | solvers)
            build "$stage"
            for name in $("./$stage"); do
                "./$stage" "$name" time > "$name.times.json"
                capture "$name" "./$stage" "$name"
            done ;;
        pipelines)
            build pipelines
            everything pipelines --profile-from-start off ./pipelines
            for seed in {1..10}; do capture "pipelines.$seed" ./pipelines "$seed"; done ;;
        listed)
            while read -ra words; do
                timed "${words[0]}.alone" "${words[@]:1}"
                capture "${words[@]}"
                everything "${words[@]}"
            done ;;
    esac
done
