// SPDX-License-Identifier: MIT
// Runs the cases that TEST() registered; an argument is a pattern that selects among them.
#include "tests/support/unit.hpp"

int main(int argc, char** argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const std::vector<CMUnitTest>& cases = unit::cases();
    return _cmocka_run_group_tests(argv[0], cases.data(), cases.size(), nullptr, nullptr) != 0;
}
