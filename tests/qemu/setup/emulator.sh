# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# QEMU, with tests/qemu/device/hw as its directory hw/ane.

# copy_if_changed FILE... DIRECTORY: an unchanged file keeps its date, so nothing is rebuilt.
copy_if_changed() { install -C -m 644 "$@"; }

unpack_emulator() {
    local line
    step "Unpacking QEMU"
    line=$(source_line deb-src bookworm)
    open_archive "$(dpkg --print-architecture)" "$line"
    archive source --download-only qemu
    # apt has checked the files against the archive's signature.
    dpkg-source --no-check -x qemu_*.dsc source >/dev/null
    rm -r apt qemu_*
    echo "subdir('ane')" >>source/hw/meson.build
    sed -i "s|^    'hw/arm',|    'hw/ane',\n&|" source/meson.build
    mkdir source/hw/ane build
}

# compile_emulator ENTRY MODEL_LIBRARY DESTINATION
compile_emulator() {
    cd "$1/build" || return
    copy_if_changed "$qemu_dir"/device/hw/* "$qemu_dir/device/model.h" ../source/hw/ane
    copy_if_changed "$qemu_dir/device/hw/ane.mak" ../source/configs/devices/aarch64-softmmu
    copy_if_changed "$2" .
    if [[ ! -f build.ninja ]]; then
        step "Building QEMU $(<../source/VERSION) into $PWD"
        ../source/configure --target-list=aarch64-softmmu --with-devices-aarch64=ane \
            --without-default-features --without-default-devices --enable-fdt=system \
            --disable-tools --disable-docs --disable-install-blobs --disable-debug-info \
            --disable-qom-cast-debug --disable-werror --with-git-submodules=ignore >configure.log
    fi
    ninja --quiet -j "$(job_count)" qemu-system-aarch64
    install -C qemu-system-aarch64 "$2" "$3"
    install -C -m 644 compile_commands.json "$3"
}

# provide_emulator MODEL_LIBRARY DESTINATION: every checkout shares one build of QEMU, in which
# only the device is compiled again, and takes a copy of the result.
provide_emulator() {
    local entry
    entry=$(cache_entry emulator "${BASH_SOURCE[0]}")
    fill "$entry" unpack_emulator
    locked "$entry" compile_emulator "$entry" "$@"
}
