// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/bench.hpp"

#include "compiler/support/error.hpp"
#include "libane/mock/switches.hpp"

#include <algorithm>

namespace ane::selftest {
namespace {

/// The trials are too small to repay more.
constexpr unsigned mock_threads = 1;

Client open(const std::string& name) {
    return Client(runtime::open_device(name, mock_threads));
}

bool reproduces(Client& client, const Trials& trials, const std::vector<Result>& results) {
    for (size_t i = 0; i < results.size(); ++i)
        if (!same(client.run(trials.all()[i]), results[i]))
            return false;
    return true;
}

std::string matching_setting(std::string_view guess, const Trials& trials,
                             const std::vector<Result>& results) {
    const std::vector<mock::SwitchName>& all = mock::switch_names();
    const auto found = std::ranges::find(all, guess, &mock::SwitchName::name);
    if (found == all.end())
        return {};
    for (const std::string_view value : std::span(found->values).subspan(1)) {
        std::string setting = fmt::format("{}={}", guess, value);
        if (Client rival = open("mock:" + setting); reproduces(rival, trials, results))
            return setting;
    }
    return {};
}

} // namespace

Bench::Bench(const std::string& device) : client_(open(device)), reference_(open("mock")) {}

Client Bench::open_again() const {
    return open(device()->description().name);
}

Result Bench::expected(const Trial& trial) {
    Result result = reference_.run(trial);
    if (result.error != 0)
        throw std::logic_error("internal error: the mock cannot run the probe: " +
                               result.diagnosis);
    return result;
}

Finding Bench::compare(const Trials& trials, std::string_view guess) {
    Finding finding;
    std::vector<Result> results;
    for (const Trial& trial : trials.all()) {
        const Result reference = expected(trial);
        finding.judge(trial, reference, results.emplace_back(client_.run(trial)));
        if (results.back().error != 0)
            break;
    }
    if (finding.outcome == Outcome::Differs)
        finding.repeatable = reproduces(client_, trials, results);
    if (finding.outcome == Outcome::Differs || finding.outcome == Outcome::Hung)
        finding.behaves_as = matching_setting(guess, trials, results);
    return finding;
}

} // namespace ane::selftest
