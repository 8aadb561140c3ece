# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# ane.ko and the overlays, built as a user would, but among copies so that the checkout stays clean.

# build_module KERNEL DESTINATION
build_module() {
    local file copies=$2/kernel
    # Objects made against another kernel would look up to date.
    [[ $(readlink "$2/linux") == "$1" ]] || rm -rf "$2"
    mkdir -p "$copies"
    ln -sfn "$1" "$2/linux"
    while IFS= read -r file; do
        install -C -D -m 644 "$root/kernel/$file" "$copies/$file"
    done < <(source_files "$root/kernel")
    make -s -C "$copies" -j "$(job_count)" KDIR="$1" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
        W=1 KCFLAGS=-Werror modules overlays
}

# source_files DIRECTORY: those that its .gitignore lets through, even in a tree from an archive.
source_files() (
    empty=$(mktemp -d)
    trap 'rm -rf "$empty"' EXIT
    git init --quiet --bare "$empty"
    cd "$1" && git --git-dir="$empty" --work-tree=. ls-files --others --exclude-standard
)
