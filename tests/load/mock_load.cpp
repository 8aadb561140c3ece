// SPDX-License-Identifier: MIT
// mock-load JOBS [SWITCHES]: sixteen clients, as threads, on one mock engine with every fault.
#include "libane/transport/mock/file.hpp"
#include "tests/load/allocations.hpp"
#include "tests/load/census.hpp"
#include "tests/load/workload.hpp"

#include <fmt/format.h>

#include <future>
#include <random>

namespace {

using namespace ane::transport;
using namespace load;

constexpr uint64_t client_count = 16;
/// Rates are primes, so that no two faults keep step.
constexpr Plan common_plan = {.hang_rate = 53, .fault_rate = 47, .abandon_rate = 13};
constexpr uint32_t lose_interrupt_every = 29, spurious_interrupt_every = 37;
/// In one call of so many, one of the first allocations fails. A full batch makes about 100.
constexpr uint32_t failing_call_rate = 5, latest_failing_allocation = 128;

/// One client's source of failed allocations.
class Scarcity {
public:
    explicit Scarcity(uint64_t seed) : dice_(seed) {}

    template <typename Call>
    auto during(Call call) {
        if (dice_() % failing_call_rate != 0)
            return call();
        // Most calls allocate only a few times.
        const auto latest = std::max<uint64_t>(latest_failing_allocation >> dice_() % 8, 1);
        const FailingAllocation failure(static_cast<int64_t>(1 + dice_() % latest));
        auto result = call();
        failures += failure.happened();
        return result;
    }

    uint64_t failures = 0;

private:
    std::mt19937_64 dice_;
};

class ScarceFile final : public Transport {
public:
    ScarceFile(const std::string& switches, Scarcity& scarcity) : scarcity_(scarcity) {
        while (!file_)
            file_ = scarcity.during([&]() -> std::unique_ptr<Transport> {
                try {
                    return open_mock(1, switches);
                } catch (const std::bad_alloc&) {
                    return nullptr;
                }
            });
    }
    ~ScarceFile() override {
        scarcity_.during([&] { return (file_ = nullptr).get(); });
    }

    int ioctl(unsigned long request, void* argument) override {
        return scarcity_.during([&] { return file_->ioctl(request, argument); });
    }
    void* mmap(size_t bytes, uint64_t offset) override {
        return scarcity_.during([&] { return file_->mmap(bytes, offset); });
    }
    void munmap(void* address, size_t bytes) override { file_->munmap(address, bytes); }
    std::string diagnosis() const override { return file_->diagnosis(); }

private:
    Scarcity& scarcity_;
    std::unique_ptr<Transport> file_;
};

struct Outcome {
    Tally tally;
    uint64_t failed_allocations = 0;
    Engine::Status engine;
};

Outcome run_clients(uint64_t jobs, const std::string& switches) {
    std::vector<std::future<Outcome>> clients;
    clients.reserve(client_count);
    for (uint64_t index = 0; index < client_count; ++index)
        clients.push_back(std::async(std::launch::async, [=] {
            Plan plan = common_plan;
            plan.seed = 1 + index;
            plan.jobs = (jobs + index) / client_count;
            Scarcity scarcity(plan.seed);
            Tally tally;
            run_client([&] { return std::make_unique<ScarceFile>(switches, scarcity); }, plan,
                       tally);
            return Outcome{tally, scarcity.failures};
        }));
    Outcome all;
    for (std::future<Outcome>& client : clients) {
        const Outcome outcome = client.get();
        all.tally += outcome.tally;
        all.failed_allocations += outcome.failed_allocations;
    }
    return all;
}

/// Leaves the engine in one known state, just reset, in which what it holds can be compared.
void hang_once(const std::string& switches) {
    Tally tally;
    run_client([&] { return open_mock(1, switches); }, {.jobs = 1, .hang_rate = 1}, tally);
}

Engine::Status since(const Engine::Status& before, Engine::Status now) {
    using Mishaps = Engine::Mishaps;
    for (const auto count : {&Mishaps::hangs, &Mishaps::dart_faults, &Mishaps::lost_interrupts,
                             &Mishaps::spurious_interrupts})
        now.mishaps.*count -= before.mishaps.*count;
    now.counts.clears -= before.counts.clears;
    now.counts.resets -= before.counts.resets;
    return now;
}

/// Leaks are sought twice: while the engine lives on, as it may for weeks, and once it has gone.
Outcome run_without_leaks(uint64_t jobs, const std::string& switches) {
    // The first use of some things allocates for good.
    run_clients(client_count, switches);
    const Census without_engine = take_census();
    Outcome outcome;
    {
        const std::unique_ptr<Transport> onlooker = open_mock(1, switches);
        const auto status = [&] { return static_cast<MockFile&>(*onlooker).engine_status(); };
        run_clients(10 * client_count, switches);
        hang_once(switches);
        const Census with_engine = take_census();
        const Engine::Status before = status();
        outcome = run_clients(jobs, switches);
        outcome.engine = since(before, status());
        hang_once(switches);
        require_no_leak(with_engine);
    }
    require_no_leak(without_engine);
    return outcome;
}

void require(bool holds, const char* otherwise) {
    if (!holds)
        throw std::runtime_error(otherwise);
}

void report(const Outcome& outcome) {
    const auto& [tally, failed_allocations, engine] = outcome;
    const auto figures = std::to_array<std::pair<const char*, uint64_t>>({
        {"jobs checked", tally.checked()},
        {"  right", tally.right},
        {"  hung", tally.hung},
        {"  faulted", tally.faulted},
        {"  cancelled behind those", tally.cancelled},
        {"jobs abandoned by closing", tally.abandoned},
        {"files opened", tally.files},
        {"changes of client", engine.counts.clears},
        {"lost interrupts", engine.mishaps.lost_interrupts},
        {"spurious interrupts", engine.mishaps.spurious_interrupts},
        {"failed allocations", failed_allocations},
    });
    for (const auto& [name, count] : figures)
        fmt::print("{:<28}{:>8}\n", name, count);
    for (const auto& [name, count] : figures)
        if (count == 0)
            throw std::runtime_error(fmt::format("the count of '{}' is 0; run more jobs", name));

    require(tally.submitted == tally.checked() + tally.abandoned, "a job is unaccounted for");
    require(engine.mishaps.hangs == tally.hung && engine.mishaps.dart_faults == tally.faulted &&
                engine.counts.resets == tally.hung + tally.faulted,
            "the engine's count of hangs, faults or resets is not the clients'");
    require(!engine.polled, "the driver gave up the interrupt, so later faults had no effect");
}

} // namespace

int main(int argc, char** argv) try {
    const std::string_view count = argc > 1 ? argv[1] : "";
    require(argc <= 3 && !count.empty() && count.find_first_not_of("0123456789") == count.npos,
            "usage: mock-load JOBS [SWITCH=VALUE,...]");
    const uint64_t jobs = std::stoull(argv[1]);
    const std::string switches =
        fmt::format("shared=1,lose_interrupt_every={0},spurious_interrupt_every={1},"
                    "stray_read_offset={2},stray_write_offset={2}{3}{4}",
                    lose_interrupt_every, spurious_interrupt_every, stray_offset,
                    argc > 2 ? "," : "", argc > 2 ? argv[2] : "");
    fmt::print("{} clients on mock:{}\n", client_count, switches);
    report(run_without_leaks(jobs, switches));
    fmt::print("Every fence signalled, and nothing leaked.\n");
} catch (const std::exception& error) {
    std::fprintf(stderr, "mock-load: %s\n", error.what());
    return 1;
}
