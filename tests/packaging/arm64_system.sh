#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: arm64_system.sh SUITE
# Unpacks the suite's Python and libstdc++ for arm64 into ./root, with an emulator as /qemu.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/setup/common.sh
source "$(dirname "$(realpath "$0")")/../../tools/setup/common.sh"
# shellcheck source=tools/setup/archive.sh
source "$root/tools/setup/archive.sh"

mkdir -p root/usr/{bin,lib,sbin} root/{dev,home,proc,sys,tmp}
ln -s usr/{bin,lib,sbin} root
touch root/dev/{null,urandom}

# Installing it would register it with the kernel. Debian 13's cannot change the page size.
line=$(source_line deb bookworm)
open_archive "$(dpkg --print-architecture)" "$line"
archive download qemu-user-static
dpkg-deb --fsys-tarfile ./*.deb | tar -x --to-stdout ./usr/bin/qemu-aarch64-static >root/qemu
chmod +x root/qemu
rm -r apt ./*.deb

line=$(source_line deb "$1" bookworm)
open_archive arm64 "$line"
mkdir -p apt/cache/archives/partial
archive install --download-only --no-install-recommends python3 libstdc++6
for package in apt/cache/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C root --keep-directory-symlink --no-same-owner
done
rm -r apt
