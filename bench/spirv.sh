#!/bin/bash
# Times weft spirv beside llvm-spirv, as whole processes, in both directions.
#
#     bench/spirv.sh LLVM-SPIRV [ROUNDS]
#
# Both read the same bitcode, and then llvm-spirv's SPIR-V. The two take turns, and
# each figure is the least of the rounds. It needs Go, GNU time and llvm-as-14.
set -euo pipefail
peer=$(command -v "${1:?give the path of llvm-spirv}")
rounds=${2:-5}
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
go build -o "$work/llvm-spirv" ./cmd/weft

# measure NAME COMMAND... adds a line of wall ms, CPU ms and MB to the file NAME.
measure() {
	local start=$EPOCHREALTIME
	"${@:2}"
	local end=$EPOCHREALTIME
	/usr/bin/time -o "$work/time" -f "$start $end %U %S %M" "${@:2}"
	awk '{ print ($2 - $1) * 1000, ($3 + $4) * 1000, $5 / 1024 }' "$work/time" >>"$work/$1"
}

least() {
	awk '{ for (i = 1; i <= 3; i++) if (NR == 1 || $i < m[i]) m[i] = $i } END { print m[1], m[2], m[3] }' "$work/$1"
	rm "$work/$1"
}

compare() {
	for ((i = 0; i < rounds; i++)); do
		measure weft "$work/llvm-spirv" "${@:3}" -o "$work/out"
		measure peer "$peer" "${@:3}" -o "$work/out"
	done
	echo "$1 $2 $(least weft) $(least peer)" |
		awk '{ printf "%9d  %-9s %9.1f %7d %5d %9.1f %7d %5d %7.1f\n", $1, $2, $3, $4, $5, $6, $7, $8, $6 / $3 }'
}

echo "                      ------- weft -------- ---- llvm-spirv -------"
echo "functions  to          wall ms  CPU ms    MB   wall ms  CPU ms    MB   ratio"
for functions in 1 2000 20000; do
	go run ./internal/llvm/largemodule/print "$functions" | llvm-as-14 -opaque-pointers -o "$work/in.bc"
	"$peer" "$work/in.bc" -o "$work/in.spv"
	compare "$functions" SPIR-V "$work/in.bc"
	compare "$functions" bitcode -r "$work/in.spv"
done
