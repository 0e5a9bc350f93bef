#!/bin/sh
# Builds the solver for ARM, and compares the bytes of its NEON and scalar kernels, run under qemu,
# with those of the native build in $SINEW_BUILD.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
native=${SINEW_BUILD:-$root/build}
arm=$native/arm

mkdir -p "$arm"
cat >"$arm/cross.ini" <<'END'
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
[ -f "$arm/build.ninja" ] ||
    meson setup "$arm" "$root" --cross-file "$arm/cross.ini" -Dsolver_only=true -Dtests=disabled \
        -Ddebug=false -Dc_link_args=-static >/dev/null
ninja -C "$arm" tests/solver/digest
ninja -C "$native" tests/solver/digest

# Threads that spin would take the cores from those that work.
export OMP_WAIT_POLICY=passive
wanted=$("$native/tests/solver/digest")
got=$(qemu-aarch64 "$arm/tests/solver/digest")
echo "native $wanted, ARM $got"
[ "$wanted" = "$got" ]
