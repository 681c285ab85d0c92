#!/bin/bash
# capture.sh FOLDER STAGE...: takes the measurements of README.md on a Hopper GPU, with each run's seconds in seconds.tsv.
# Stages: triton, decode, train, steps, and pipelines.
programs=$(cd "$(dirname "$0")" && pwd)/programs
mkdir -p "$1" && cd "$1" && shift || exit

timed() {
    local name=$1 start=$EPOCHREALTIME
    shift
    "$@" 2>&1 | while IFS= read -r line; do echo "$SECONDS $line"; done > "$name.log"
    awk -v name="$name" -v status="${PIPESTATUS[0]}" "BEGIN { printf \"%s\t%d\t%.1f\n\", name, status, $EPOCHREALTIME - $start }" | tee -a seconds.tsv
}
capture() { timed "$1" python3 -m ncuinsight capture -o "$1.zip" -- "${@:2}"; }
profile() { timed "$1" ncu --clock-control none -o "$1" "${@:2}"; }
build() { nvcc -O3 -lineinfo -arch=sm_90 -o "$1" "$programs/$1.cu"; }

for stage; do
    case $stage in
        triton) capture triton python3 "$programs/attention_scores.py" ;;
        decode | train) capture "$stage" python3 "$programs/llama.py" "$stage" ;;
        steps)
            build steps
            for name in small_plate larger_plate few_particles many_particles photograph gated_layer; do
                ./steps $name > $name.times.json
            done
            for name in small_plate larger_plate few_particles; do
                profile $name --section LaunchStats --metrics gpu__time_duration.sum ./steps $name once &
            done
            for name in many_particles photograph gated_layer; do
                profile $name --section LaunchStats --section SpeedOfLight --section Occupancy ./steps $name once &
            done
            wait
            for times in *.times.json; do
                ncu --import "${times%%.*}.ncu-rep" --page raw --csv > "${times%%.*}.csv"
            done ;;
        pipelines)
            build pipelines
            profile everything --set full --profile-from-start off ./pipelines
            for seed in {1..10}; do capture "pipeline$seed" ./pipelines "$seed"; done ;;
    esac
done
