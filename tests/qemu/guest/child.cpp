// SPDX-License-Identifier: MIT
#include "tests/qemu/guest/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tests/support/unit.hpp"

namespace node {

Child::Child(const std::function<void()>& body) : process_(fork()) {
    assert_true(process_ >= 0);
    if (process_ > 0)
        return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // CMocka would go on to the next case in this process too.
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const std::string failure = unit::thrown_by(body);
    if (!failure.empty())
        std::fprintf(stderr, "%s\n", failure.c_str());
    _exit(failure.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

void Child::kill() const {
    assert_int_equal(::kill(process_, SIGKILL), 0);
}

std::optional<int> Child::reap(int options) const {
    int status = 0;
    const pid_t ended = waitpid(process_, &status, options);
    assert_true(ended >= 0);
    if (ended == 0)
        return std::nullopt;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int Child::wait() const {
    return reap(0).value_or(-1);
}

std::optional<int> Child::status() const {
    return reap(WNOHANG);
}

} // namespace node
