# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Everything that tests/qemu/build needs beyond tools/setup/common.sh.

# shellcheck source=tests/qemu/setup/cache.sh
source "$root/tests/qemu/setup/cache.sh"
# shellcheck source=tests/qemu/setup/archive.sh
source "$root/tests/qemu/setup/archive.sh"
# shellcheck source=tests/qemu/setup/host.sh
source "$root/tests/qemu/setup/host.sh"
# shellcheck source=tests/qemu/setup/emulator.sh
source "$root/tests/qemu/setup/emulator.sh"
# shellcheck source=tests/qemu/setup/linux.sh
source "$root/tests/qemu/setup/linux.sh"
# shellcheck source=tests/qemu/setup/module.sh
source "$root/tests/qemu/setup/module.sh"
# shellcheck source=tools/setup/sysroot.sh
source "$root/tools/setup/sysroot.sh"
# shellcheck source=tests/qemu/setup/programs.sh
source "$root/tests/qemu/setup/programs.sh"
# shellcheck source=tests/qemu/setup/sparse.sh
source "$root/tests/qemu/setup/sparse.sh"
