# The tasks of ./dev that package Sinew, and build it for other systems.
# shellcheck shell=bash
# shellcheck disable=SC2154 # ./dev and setup.sh define the rest

# A wrap's name, then Debian's source package and the version of it that the wrap pins.
pinned_sources=(
    'cmocka cmocka 1.1.5'
    'json-c json-c 0.16'
    'libuv libuv1 1.44.2'
    'meshoptimizer meshoptimizer 0.18+dfsg'
    'msgpack-c msgpack-c 4.0.0'
    'nettle nettle 3.8.1'
)

# Runs apt-get on Debian's sources, from this machine's mirror, and leaves the system's lists alone.
apt_sources() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}

download_debian_sources() (
    mkdir -p .cache/sources/lists/partial
    cd .cache/sources || exit
    [[ $(apt-get indextargets) ]] || as_root apt-get -qq update
    # shellcheck disable=SC2016 # apt's own placeholders
    apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Label: Debian' 'Component: main' |
        sort -u | sed 's|.*|deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & main|' \
        >sources.list
    [[ -s sources.list ]] && apt_sources update && apt_sources source --tar-only "$@"
)

folder_of_wrap() { echo "subprojects/$(sed -n 's/^directory = //p' "subprojects/$1.wrap")"; }

# Meson downloads from upstream whatever this leaves missing.
fill_subprojects() {
    local entry name source version folder archive missing=()
    for entry in "${pinned_sources[@]}"; do
        read -r name source version <<<"$entry"
        [[ -d $(folder_of_wrap "$name") ]] || missing+=("$source")
    done
    if ((${#missing[@]})) && command -v apt-get >/dev/null; then
        say "Fetching the sources of ${missing[*]}"
        download_debian_sources "${missing[@]}" >&2 || say "Debian's are not to be had"
    fi
    for entry in "${pinned_sources[@]}"; do
        read -r name source version <<<"$entry"
        folder=$(folder_of_wrap "$name")
        archive=$(compgen -G ".cache/sources/${source}_$version.orig.tar.?z" || true)
        if [[ ! -d $folder && $archive ]]; then
            mkdir -p "$folder.part"
            tar -xf "$archive" -C "$folder.part" --strip-components=1 --no-same-owner
            mv "$folder.part" "$folder"
        fi
        if [[ -d $folder ]]; then cp -ru "subprojects/packagefiles/$name/." "$folder"; fi
    done
}

# Builds $standalone_targets, or else all, into build-NAME, and sets $standalone to that.
build_standalone() {
    standalone=$SINEW_BUILD-$1
    locked subprojects fill_subprojects
    locked "${standalone##*/}" configure_and_build "$standalone" "${standalone_targets:-}" \
        "${@:2}"
}

release() {
    need_python
    "$python" clients/packaging/release.py "$standalone" "$@"
}

build_linux() {
    # A static glibc makes the linker warn, of functions that load plug-ins.
    build_standalone linux --native-file clients/packaging/standalone.ini -Dtests=disabled \
        -Dwerror=false
}

build_windows() {
    build_standalone windows --cross-file clients/packaging/windows.ini \
        --cross-file clients/packaging/standalone.ini -Dtests=enabled
}

package_linux() {
    need build
    local machine=x64
    if [[ $(uname -m) == aarch64 ]]; then machine=arm64; fi
    build_linux
    release "linux-$machine" "$@"
}

package_windows() {
    need build mingw
    build_windows
    release windows-x64 "$@"
}

task_package() {
    if [[ ${1:--} == -* ]]; then set -- linux "$@"; fi
    dispatch package "$@"
}

suite_package() {
    need consumers
    export SINEW_DIST=$SINEW_BUILD-linux/dist
    rm -rf "$SINEW_DIST"
    task_build
    package_linux --output "$SINEW_DIST"
    run_pytest -m package tests/packaging "$@"
}

# A folder, a package of conda-forge, and micromamba's flags.
conda_create() {
    command -v micromamba >/dev/null ||
        die "this needs micromamba, to install $2: see https://mamba.readthedocs.io"
    say "Installing $2 in ${1#"$PWD"/}"
    mkdir -p .cache
    micromamba create --quiet --yes --channel conda-forge --prefix "$(realpath -m "$1")" "${@:2}" \
        >".cache/${1##*/}.log" 2>&1 || die "$(tail -n 20 ".cache/${1##*/}.log")"
}

install_windows_python() {
    cmp -s tests/windows/requirements.txt "$1/installed" && return 0
    conda_create "$1" python=3.11 --platform win-64
    "$python" -m pip install --quiet --disable-pip-version-check --only-binary :all: \
        --platform win_amd64 --python-version 3.11 --target "$1/Lib/site-packages" \
        --requirement tests/windows/requirements.txt
    cp tests/windows/requirements.txt "$1/installed"
}

suite_windows() {
    need wine
    task_build server/sinewd clients/cli/sinew
    local dist=$SINEW_BUILD-windows/dist windows_python=$PWD/.cache/windows-python status=0
    rm -rf "$dist"
    package_windows --output "$dist"
    install_windows_python "$windows_python"
    "$python" tests/windows/reference.py "$SINEW_BUILD/clients/cli/sinew" "$dist/reference"

    export WINEPREFIX=$PWD/.cache/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
    mkdir -p "$WINEPREFIX"
    # Otherwise Wine would start and stop its services around every program.
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    wineboot </dev/null >.cache/wine.log 2>&1
    SINEW_BUILD=$standalone run_unit_tests || status=$?
    # Python under Wine takes pipes as its standard streams, but not files.
    : | SINEW_BUILD=Z:$standalone SINEW_DIST=Z:$dist wine "$windows_python/python.exe" -m pytest \
        --quiet -p no:cacheprovider tests/windows/check_*.py "$@" 2>&1 | cat
    return "$status"
}

# Nothing can be run here, so this shows only that every source compiles and links.
suite_macos() {
    need build
    need_python tests/macos/requirements.txt
    PATH=$("$python" -c 'import ziglang; print(ziglang.__path__[0])'):$venv/bin:$PATH
    export ZIG_GLOBAL_CACHE_DIR=$PWD/.cache/zig ZIG_LOCAL_CACHE_DIR=$PWD/.cache/zig
    build_standalone macos --cross-file tests/macos/zig.ini -Dtests=enabled \
        -Dc_link_args="-L$PWD/tests/macos"
    say "Built ${standalone#"$PWD"/} for macOS on ARM64"
}
