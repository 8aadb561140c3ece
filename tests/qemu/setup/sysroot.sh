# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The arm64 libraries and BusyBox, and a Meson cross file for building against them.

unpack_sysroot() {
    local line package packages
    step "Unpacking the guest's libraries into $PWD"
    line=$(source_line deb bookworm)
    open_archive arm64 "$line"
    mapfile -t packages < <(grep -v '^#' "$qemu_dir/guest/packages.txt")
    archive download "${packages[@]}"
    for package in *.deb; do dpkg-deb -x "$package" .; done
    rm -r apt ./*.deb

    cat >cross.ini <<EOF
[constants]
root = '$PWD'
lib = root / 'lib/aarch64-linux-gnu'
usr_lib = root / 'usr/lib/aarch64-linux-gnu'
compile = ['-isystem', root / 'usr/include']
link = ['-L' + usr_lib, '-Wl,-rpath-link,' + usr_lib, '-Wl,-rpath-link,' + lib]

[binaries]
c = ['ccache', 'aarch64-linux-gnu-gcc']
cpp = ['ccache', 'aarch64-linux-gnu-g++']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'

[built-in options]
c_args = compile
cpp_args = compile
c_link_args = link
cpp_link_args = link

[properties]
sys_root = root
pkg_config_libdir = [usr_lib / 'pkgconfig', root / 'usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
EOF
}

# provide_sysroot: prints its directory.
provide_sysroot() {
    local entry
    entry=$(cache_entry sysroot "${BASH_SOURCE[0]}" "$qemu_dir/guest/packages.txt")
    fill "$entry" unpack_sysroot >&2
    echo "$entry"
}
