#!/bin/bash
# capture.sh FOLDER STAGE...: runs `ncuinsight capture` on a Hopper GPU, and notes each run's seconds in FOLDER/seconds.tsv.
# Stages: cuda, triton, decode, train; and pipelines, which also captures every launch in full, to compare the answers.
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1" && shift || exit

timed() {
    local name=$1 start=$EPOCHREALTIME
    shift
    "$@" 2>&1 | while IFS= read -r line; do echo "$SECONDS $line"; done > "$name.log"
    awk -v name="$name" -v status="${PIPESTATUS[0]}" "BEGIN { printf \"%s\t%d\t%.1f\n\", name, status, $EPOCHREALTIME - $start }" | tee -a seconds.tsv
}
capture() { timed "$1" python3 -m ncuinsight capture -o "$1.zip" "${@:2}"; }
build() { nvcc -O3 -lineinfo -arch=sm_90 -o "/tmp/$1" "$2"; }

for stage; do
    case $stage in
        cuda) build plate "$here/../../fixtures/capture/plate.cu" && capture cuda -- /tmp/plate ;;
        triton) capture triton -- python3 "$here/programs/attention_scores.py" ;;
        decode | train) capture "$stage" -- python3 "$here/programs/llama.py" "$stage" ;;
        pipelines)
            build pipelines "$here/programs/pipelines.cu"
            for seed in ${SEEDS:-1 2 3 4 5 6 7 8 9 10}; do
                capture "pipeline$seed" --whole --top 3 -- /tmp/pipelines "$seed" &
                timed "everything$seed" ncu --clock-control none --set full -o "everything$seed" /tmp/pipelines "$seed"
                wait
            done ;;
    esac
done
