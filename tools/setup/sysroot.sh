# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian 12's arm64 libraries, and a Meson cross file for building against them. The wheel and the
# emulated machine's programs share them, and so share ccache's entries.
# shellcheck disable=SC2154 # It follows common.sh, cache.sh and archive.sh.

sysroot_list=$root/tools/setup/sysroot.txt

# sysroot_packages PURPOSE...
sysroot_packages() { awk -v wanted=" $* " 'index(wanted, " " $1 " ") { print $2 }' "$sysroot_list"; }

unpack_sysroot() {
    local line package packages
    step "Unpacking the arm64 libraries into $PWD"
    line=$(source_line deb bookworm)
    open_archive arm64 "$line"
    mapfile -t packages < <(sysroot_packages build guest)
    archive download "${packages[@]}"
    for package in *.deb; do
        dpkg-deb -x "$package" .
        dpkg-deb --show "$package"
    done >versions.txt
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
    entry=$(keyed arm64/sysroot "${BASH_SOURCE[0]}" "$sysroot_list")
    fill "$entry" unpack_sysroot >&2
    echo "$entry"
}
