# Installs what a task lacks. Sourced by ./dev and .ci/run, from the top of the checkout.
# shellcheck shell=bash

# Debian and Ubuntu packages. "a|b" is the first that exists; "a|" may be missing altogether.
declare -A packages=(
    [build]="gcc libc6-dev meson ninja-build pkg-config libuv1-dev libmsgpack-c-dev|libmsgpack-dev
             libjson-c-dev nettle-dev libcmocka-dev libmeshoptimizer-dev|
             zlib1g-dev g++"
    [python]="python3-venv"
    [lint]="git clang-format clang-tidy libomp-dev shellcheck"
    [clang]="clang libomp-dev libclang-rt-dev|"
    [arm]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
    [mingw]="gcc-mingw-w64-x86-64-posix g++-mingw-w64-x86-64-posix libz-mingw-w64-dev"
    [wine]="wine wine64"
    [consumers]="cmake git"
    [slurm]="slurmctld slurmd slurm-client munge"
    [browser]="chromium|chromium-browser"
    [blender]="blender python3-numpy xvfb xauth libgl1-mesa-dri"
    [display]="xvfb xauth"
    [peers]="libbullet-dev"
    [baseline]="git libwslay-dev"
    [emscripten]="emscripten"
    [node]="nodejs npm"
)

venv=$PWD/.venv
python=$venv/bin/python

say() { echo "== $*" >&2; }

die() {
    echo "dev: $*" >&2
    exit 1
}

# Runs a command while no other task of this checkout holds the lock of that name.
locked() {
    mkdir -p .cache
    (
        flock 9
        "${@:2}" 9>&-
    ) 9>".cache/$1.lock"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root or sudo: $*"
    fi
}

is_installed() {
    # shellcheck disable=SC2086 # the alternatives become arguments
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' ${1//|/ } 2>/dev/null) == *ii* ]]
}

first_available() {
    local name
    for name in ${1//|/ }; do
        if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
            echo "$name"
            return
        fi
    done
    [[ $1 == *'|' ]] || die "this system has no package $1"
}

missing_packages() {
    local group entry
    for group; do
        for entry in ${packages[$group]}; do
            is_installed "$entry" || grep -qsxF "$entry" .cache/unavailable || echo "$entry"
        done
    done
}

apt_install() {
    local missing entry name names=()
    missing=$(missing_packages "$@")
    [[ $missing ]] || return 0
    as_root apt-get -qq update || say "Could not refresh the package lists; trying those at hand"
    for entry in $missing; do
        name=$(first_available "$entry")
        if [[ $name ]]; then names+=("$name"); else echo "$entry" >>.cache/unavailable; fi
    done
    ((${#names[@]})) || return 0
    say "Installing ${names[*]}"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -y -qq -o DPkg::Lock::Timeout=600 \
        install --no-install-recommends "${names[@]}" </dev/null >.cache/apt.log ||
        die "installing failed: $(tail -n 20 .cache/apt.log)"
}

need() {
    if [[ ${SINEW_NO_INSTALL:-} ]] || ! command -v apt-get >/dev/null; then return 0; fi
    [[ -z $(missing_packages "$@") ]] || locked apt apt_install "$@"
}

pip_install() {
    local stamp=$venv/${1//\//-} system_python=/usr/bin/python3
    cmp -s "$1" "$stamp" && return 0
    say "Installing the Python packages of $1 in .venv"
    [[ -x $system_python ]] || system_python=python3
    [[ -x $venv/bin/pip ]] || "$system_python" -m venv "$venv"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$1"
    cp "$1" "$stamp"
}

need_python() {
    need python
    local file
    for file in tests/requirements.txt "$@"; do locked pip pip_install "$file"; done
}

npm_install() {
    cmp -s package-lock.json node_modules/.installed && return 0
    say "Installing the Node packages"
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
    cp package-lock.json node_modules/.installed
}

need_node() {
    command -v npm >/dev/null || need node
    node -e 'process.exit(Number(parseInt(process.versions.node) < 20))' ||
        die "this needs Node 20.19 or later, and found $(node --version): see https://nodejs.org"
    locked npm npm_install
}

conda_install_emscripten() {
    [[ ! -f .cache/emscripten/.installed ]] || return 0
    say "Installing Emscripten in .cache/emscripten"
    micromamba create --yes --quiet --prefix "$PWD/.cache/emscripten" --channel conda-forge \
        emscripten=4.0.9 >.cache/conda.log || die "installing failed: $(tail -n 20 .cache/conda.log)"
    touch .cache/emscripten/.installed
}

# conda-forge's is far newer than the distributions'.
need_emscripten() {
    if [[ ${SINEW_NO_INSTALL:-} ]] || command -v emcc >/dev/null; then return 0; fi
    if command -v micromamba >/dev/null; then
        locked emscripten conda_install_emscripten
    else
        need emscripten
    fi
}
