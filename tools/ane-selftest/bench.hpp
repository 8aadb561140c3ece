// SPDX-License-Identifier: MIT
// The device under test, beside the mock that it is held to.
#pragma once

#include "tools/ane-selftest/finding.hpp"
#include "tools/ane-selftest/system.hpp"

namespace ane::selftest {

class Bench {
public:
    /// Takes a name as `--device` does.
    explicit Bench(const std::string& device);

    Client& client() { return client_; }
    const DevicePointer& device() const { return client_.device(); }
    bool is_mock() const { return selftest::is_mock(*device()); }
    /// Another open file of the same device.
    Client open_again() const;

    /// What the default mock gives.
    Result expected(const Trial& trial);
    /// Runs the trials on both, until one hangs. If they disagree, tries each setting of the
    /// mock's switch that is called `guess`, if there is one.
    Finding compare(const Trials& trials, std::string_view guess = {});

private:
    Client client_;
    Client reference_;
};

} // namespace ane::selftest
