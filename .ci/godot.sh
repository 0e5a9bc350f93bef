# The tasks of ./dev that need Godot.
# shellcheck shell=bash
# shellcheck disable=SC2154 # ./dev and setup.sh define the rest

godot_folder=$PWD/.cache/godot

# Runs apt-get on Debian unstable, from this machine's mirror, as if nothing were installed.
apt_unstable() {
    apt_sources -o Dir::State::status="$PWD/status" -o Acquire::Languages=none "$@"
}

# Only Debian unstable has Godot 4. It needs that release's C library too, so it is unpacked with
# all its libraries into a folder of its own, and started through the loader there.
unpack_godot() (
    local mirror archive root=$godot_folder/root
    [[ ! -x $godot_folder/godot ]] || return 0
    say "Unpacking Godot into ${godot_folder#"$PWD"/}"
    rm -rf "$godot_folder"
    mkdir -p "$godot_folder"/apt/{lists,archives}/partial "$root"
    cd "$godot_folder/apt" || exit
    [[ $(apt-get indextargets) ]] || as_root apt-get -qq update
    # shellcheck disable=SC2016 # apt's own placeholder
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p)
    [[ $mirror ]] || die "this needs Godot 4.6 or later: put it on PATH as godot, or set GODOT"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" \
        >sources.list
    touch status
    apt_unstable update
    apt_unstable install --yes --download-only --no-install-recommends \
        godot libgl1 libglx-mesa0 libgl1-mesa-dri
    for archive in archives/*.deb; do dpkg-deb --extract "$archive" "$root"; done
    cd .. || exit
    rm -rf apt
    cat >godot.part <<'END'
#!/bin/sh
root=$(dirname "$(realpath "$0")")/root
libraries=$(echo "$root"/usr/lib/*-linux-gnu)
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/pulseaudio" \
    "$root/usr/bin/godot" "$@"
END
    chmod +x godot.part
    mv godot.part godot
)

# Sets $GODOT.
need_godot() {
    export GODOT=${GODOT:-$(command -v godot || true)}
    [[ -z $GODOT ]] || return 0
    locked godot unpack_godot
    GODOT=$godot_folder/godot
}

# It builds only the plug-in, in the folders that the other packages are built in.
package_godot() {
    need build mingw
    need_godot
    need_python
    task_build clients/cli/sinew
    standalone_targets=clients/godot/libsinew-godot.so build_linux
    standalone_targets=clients/godot/libsinew-godot.dll build_windows
    "$python" clients/godot/archive.py --linux "$SINEW_BUILD-linux" \
        --windows "$SINEW_BUILD-windows" --sinew "$SINEW_BUILD/clients/cli/sinew" "$@"
}

# Sets $SINEW_GODOT_ARCHIVE.
build_godot_archive() {
    SINEW_GODOT_ARCHIVE=$(package_godot --output "$SINEW_BUILD/godot" | tail -n 1)
    export SINEW_GODOT_ARCHIVE
}

suite_godot() {
    need display
    need_godot
    task_build server/sinewd
    build_godot_archive
    run_pytest -m godot tests/clients/godot "$@"
}

bench_godot() {
    need_godot
    build_godot_archive >&2
    python3 bench/game/godot.py "$SINEW_GODOT_ARCHIVE" "$@"
}
