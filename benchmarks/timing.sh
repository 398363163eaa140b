# shellcheck shell=bash
# Shared by the benchmarks that compare Convene with other launchers. They run in the checkout's root.

# compile MPI SOURCE PROGRAM: builds one of the tests' C programs against the MPI in that directory.
compile() {
  gcc -O2 -Wall -Werror -o "$3" "interop/src/test/c/$2" -I"$1/include" \
    -L"$1/lib" -lmpi -Wl,-rpath,"$1/lib" -Wl,--allow-shlib-undefined
}

# The environment variables that Convene gives Open MPI on this host, one NAME=VALUE a line.
start_up_hints() {
  timeout 60 target/convene/bin/convene --verbose -n 1 true 2>&1 </dev/null | sed -n 's/^convene: hint //p'
}

# heading PEERS LAUNCHER...: the machine, the peers' versions and the columns. Convene's comes first.
heading() {
  columns=("${@:2}")
  echo "$(sed -n 's/^model name\s*: //p;T;q' /proc/cpuinfo), $(nproc) cores;" \
    "Hydra $("$1/mpich5/bin/mpiexec" --version | awk '/Version:/ { print $2 }');" \
    "$("$1/openmpi5/bin/mpirun" --version | sed -n 1p). In brackets: their time over Convene's."
  printf '\n| job |%s\n|---|%s\n' "$(printf ' %s |' "${columns[@]}")" "$(printf -- '---|%.0s' "${columns[@]}")"
}

# row RUNS TITLE 'LAUNCHER...' WORKLOAD ARGUMENT...: the launchers take turns, and each gets its median.
# The workload is given the launcher first, and must fail unless the job's output was complete.
row() {
  local launcher run start median ours=
  local -A times=()
  for ((run = 0; run < $1; run++)); do
    for launcher in $3; do
      start=${EPOCHREALTIME//[!0-9]/}
      "$4" "$launcher" "${@:5}" || { echo "$launcher failed at: $2" >&2; exit 1; }
      times[$launcher]+="$((${EPOCHREALTIME//[!0-9]/} - start))"$'\n'
    done
  done
  printf '| %s |' "$2"
  for launcher in "${columns[@]}"; do
    median=$(printf %s "${times[$launcher]-}" | sort -n | sed -n "$((($1 + 1) / 2))p")
    ours=${ours:-$median}
    awk -v us="$median" -v ours="$ours" 'BEGIN {
      printf(us == "" ? " |" : us == ours ? " %.3f s |" : " %.3f s (%.2fx) |", us / 1e6, us / ours) }'
  done
  echo
}
