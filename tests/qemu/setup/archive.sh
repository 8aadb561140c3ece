# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The tests download from Debian's archive as the wheel's build does.

# shellcheck source=tools/setup/archive.sh
source "$root/tools/setup/archive.sh"
