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
    cross_make -C "$copies" KDIR="$1" W=1 KCFLAGS=-Werror modules overlays
    build_dart_variant "$1" "$2/dart"
}

cross_make() { make -s -j "$(job_count)" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- "$@"; }

# build_dart_variant KERNEL DESTINATION
build_dart_variant() {
    local iommu=$1/source/drivers/iommu edits=$qemu_dir/guest/dart_runtime_pm.sed
    [[ ! $2/rpm-dart.ko -nt $edits ]] || return 0
    mkdir -p "$2"
    sed -f "$edits" "$iommu/apple-dart.c" >"$2/rpm-dart.c"
    printf 'obj-m := rpm-dart.o\nccflags-y := -I%s\n' "$iommu" >"$2/Kbuild"
    cross_make -C "$1" M="$2" modules
}

# source_files DIRECTORY: those that its .gitignore lets through, even in a tree from an archive.
source_files() (
    empty=$(mktemp -d)
    trap 'rm -rf "$empty"' EXIT
    git init --quiet --bare "$empty"
    cd "$1" && git --git-dir="$empty" --work-tree=. ls-files --others --exclude-standard
)
