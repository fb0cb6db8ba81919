#!/bin/bash
# Times third-party clients on weft, with and without bounds checks, and on the two peers.
# Usage: run.sh PEERS, a folder with the prefixes intel, pocl and dpcpp. It needs Debian's
# python3-pyopencl, python3-mako and libclblast1.
set -euo pipefail
peers=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -buildmode=c-shared -o "$work/libweft.so" ../../cmd/libweft
mkdir "$work/weft"
echo "$work/libweft.so" >"$work/weft/weft.icd"
micromamba run -p "$peers/dpcpp" icpx -fsycl -std=c++20 -O2 sycl.cpp -o "$work/sycl"

# measure COLUMN VARIABLE=VALUE...
measure() {
	{
		echo "routine $1"
		env "${@:2}" PYOPENCL_NO_CACHE=1 /usr/bin/python3 -W ignore libraries.py
		env "${@:2}" LD_LIBRARY_PATH="$peers/dpcpp/lib" SYCL_DEVICE_ALLOWLIST=BackendName:opencl "$work/sycl"
	} >"$work/$1.ms"
}

measure weft OCL_ICD_VENDORS="$work/weft"
measure unchecked OCL_ICD_VENDORS="$work/weft" WEFT_BOUNDS_CHECKS=0
measure intel OCL_ICD_VENDORS="$peers/intel/etc/OpenCL/vendors" LD_PRELOAD="$peers/intel/lib/libstdc++.so.6"
measure pocl OCL_ICD_VENDORS="$peers/pocl/etc/OpenCL/vendors"
paste "$work"/{weft,unchecked,intel,pocl}.ms | awk '{ printf "%-26s %10s %10s %10s %10s\n", $1, $2, $4, $6, $8 }'
