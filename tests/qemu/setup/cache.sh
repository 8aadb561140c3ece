# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The emulated machine's part of the cache.

# shellcheck source=tools/setup/cache.sh
source "$root/tools/setup/cache.sh"

qemu_dir=$root/tests/qemu
cache=$caches/qemu

# cache_entry NAME INPUT_FILE...
cache_entry() { keyed "qemu/$1" "${@:2}"; }
