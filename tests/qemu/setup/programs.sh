# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guest's user space: BusyBox, ane-run and the test programs, in an initramfs.

guest_programs=(tools/ane-run tests/libane/uapi/uapi-tests tests/qemu/driver-tests)

# install_binary FILE DESTINATION LIBRARY_DIRECTORY...: with the libraries that it needs.
install_binary() {
    local library directory
    aarch64-linux-gnu-strip -o "$2" "$1"
    for library in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        for directory in "${@:3}"; do
            [[ ! -e lib/$library && -e $directory/$library ]] || continue
            install_binary "$directory/$library" "lib/$library" "${@:3}"
        done
        [[ -e lib/$library ]] || die "$1 needs $library, which sysroot.txt does not provide."
    done
}

# pack_programs SYSROOT CROSS_BUILD ARCHIVE
pack_programs() (
    tree=$(mktemp -d)
    trap 'rm -rf "$tree"' EXIT
    cd "$tree" || exit
    chmod 755 .
    mkdir bin dev lib proc sys tmp
    install "$1/bin/busybox" bin
    install "$qemu_dir/guest/init" .
    for program in "${guest_programs[@]}"; do
        install_binary "$2/$program" "bin/$(basename "$program")" "$2/libane" \
            "$1"/{usr/,}lib/aarch64-linux-gnu /usr/aarch64-linux-gnu/lib /usr/lib/aarch64-linux-gnu
    done
    chmod -R 755 lib
    find . | cpio --quiet -o -H newc -R 0:0 >"$3.new"
    mv "$3.new" "$3"
)

# build_programs DESTINATION
build_programs() {
    local sysroot cross
    sysroot=$(provide_sysroot)
    cross=$1/arm64
    [[ $(readlink "$cross/sysroot") == "$sysroot" ]] || {
        rm -rf "$cross"
        meson setup -Dwerror=true --cross-file "$sysroot/cross.ini" "$cross" "$root" >/dev/null
        ln -s "$sysroot" "$cross/sysroot"
    }
    build_dir=$cross build "${guest_programs[@]}"
    pack_programs "$sysroot" "$cross" "$1/programs.cpio"
}
