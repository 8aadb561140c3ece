#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: system.sh SUITE DEPENDENCY...
# Unpacks a minimal Debian system that meets the dependencies into ./root. It runs no package's
# script, so it needs no privileges. A dependency of "kernel-headers" stands for those of the
# suite's latest backported kernel for arm64 with 16 KiB pages, and their compiler.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(realpath "$0")")/../../tools/setup/common.sh"
# shellcheck source=tests/qemu/setup/archive.sh
source "$root/tests/qemu/setup/archive.sh"

suite=$1
needed=("${@:2}")
sources=("$(source_line deb "$suite" bookworm)")
mkdir -p packages root/usr/{bin,lib,lib64,sbin} root/var/lib/dpkg/{info,updates}

# field PACKAGE NAME
field() { apt-cache -c apt/apt.conf show --no-all-versions "$1" | sed -n "s/^$2: //p"; }

# The headers are arm64's, but their tools must be this machine's.
download_headers() {
    local headers kbuild compiler
    sources+=("$(source_line deb "$suite-backports" bookworm)")
    open_archive arm64 "${sources[1]}"
    headers=$(field linux-headers-arm64-16k Depends | grep -o 'linux-headers-[0-9][^ ,]*')
    kbuild=$(field "$headers" Depends | grep -o 'linux-kbuild-[^ ,]*')
    compiler=$(field "$headers" Depends | grep -o 'gcc-[0-9]*')
    archive download "$headers" "${headers%-arm64-16k}-common"
    mv ./*.deb packages
    rm -r apt
    needed=("${needed[@]/#kernel-headers/$kbuild, $compiler-aarch64-linux-gnu}")
}

# unpack PACKAGE_FILE: dpkg then takes it for installed.
unpack() {
    local name
    dpkg-deb --fsys-tarfile "$1" | tar -x -C root --keep-directory-symlink --no-same-owner \
        --exclude='./usr/share/doc/*' --exclude='./usr/share/locale/*'
    name=$(dpkg-deb --show --showformat="\${binary:Package}" "$1")
    echo /. >"root/var/lib/dpkg/info/$name.list"
    printf 'Status: install ok installed\n%s\n\n' "$(dpkg-deb --field "$1")" >>root/var/lib/dpkg/status
}

if [[ " ${needed[*]} " == *" kernel-headers "* ]]; then download_headers; fi
open_archive "$(dpkg --print-architecture)" "${sources[@]}"
mkdir -p apt/cache/archives/partial
archive install --download-only --no-install-recommends '?essential' mawk usr-is-merged
archive satisfy --download-only --no-install-recommends "${needed[@]}"

ln -s usr/{bin,lib,lib64,sbin} root
echo 1 >root/var/lib/dpkg/info/format
for package in apt/cache/archives/*.deb packages/*.deb; do
    [[ ! -e $package ]] || unpack "$package"
done
rm -r apt packages

# What the packages' scripts would have done.
cp root/usr/share/base-passwd/passwd.master root/etc/passwd
cp root/usr/share/base-passwd/group.master root/etc/group
ln -s mawk root/usr/bin/awk
for library in root/usr/lib/*/{blas,lapack}/*.so.3; do
    [[ ! -e $library ]] || ln -sr "$library" "${library%/*/*}"
done
ln -s /proc/self/fd root/dev/fd
touch root/dev/{null,urandom}
