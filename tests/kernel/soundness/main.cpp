// SPDX-License-Identifier: MIT
// Usage: mutate-programs VALIDATOR SEED MUTANTS FILE...
//
// Validates mutants of the files' jobs, runs those accepted, and prints counts as JSON. Exits 1 at
// the first violation. With 0 mutants it runs the jobs themselves. VALIDATOR is a shared library to
// take ane_program_validate() from, or "-" for the driver's own.
#include "compiler/program/formats.hpp"
#include "compiler/support/file.hpp"
#include "tests/kernel/soundness/execution.hpp"
#include "tests/kernel/soundness/mutation.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

namespace {

using namespace soundness;
using ane::target::TaskStream;
using Validator = decltype(&ane_program_validate);

struct Original {
    std::string name;
    TaskStream stream;
    std::span<const std::byte> weights;
    std::vector<ane::target::DecodedTask> tasks = ane::target::decode(stream);
    std::optional<uint64_t> digest;
};

/// A `.tasks` file is three words (the first task's bytes, the task count and all the tasks'
/// bytes), the tasks, and the weights.
void add_jobs(const std::string& name, std::span<const std::byte> file,
              std::vector<Original>& jobs) {
    if (name.ends_with(".tasks")) {
        std::array<uint32_t, 3> sizes;
        std::memcpy(sizes.data(), file.data(), sizeof sizes);
        const auto tasks = file.subspan(sizeof sizes, sizes[2]);
        jobs.push_back({name,
                        {{tasks.begin(), tasks.end()}, sizes[0], sizes[1]},
                        file.subspan(sizeof sizes + sizes[2])});
        return;
    }
    const ane::program::Parsed parsed = ane::program::read(file);
    for (const ane::program::Entry& entry : parsed.program.entries)
        for (const ane::program::Segment& segment : entry.segments)
            if (const auto* job = std::get_if<ane::program::EngineSegment>(&segment))
                jobs.push_back({name, job->tasks, parsed.weights});
}

/// Each job's index, the more often the less it takes to run.
std::vector<size_t> lottery(const std::vector<Original>& jobs) {
    constexpr double cost_of_a_task = 2000, cost_of_one_ticket = 1e7;
    std::vector<size_t> tickets;
    for (size_t i = 0; i < jobs.size(); ++i) {
        double cost = cost_of_a_task + jobs[i].weights.size();
        for (const ane::target::DecodedTask& task : jobs[i].tasks) {
            const ane_common& common = task.registers.common;
            cost += cost_of_a_task + double(common.groups) * common.in_height *
                                         (common.in_channels + common.out_channels) *
                                         std::max(common.in_width, 32U);
        }
        tickets.insert(tickets.end(), std::ceil(cost_of_one_ticket / cost), i);
    }
    return tickets;
}

class Judge {
public:
    explicit Judge(Validator validator) : validator_(validator) {}

    /// Nothing if the validator refuses.
    std::optional<Execution> run(const TaskStream& stream, const Original& job, Random& random) {
        const drm_ane_program_create args = {.size = static_cast<uint32_t>(stream.bytes.size()),
                                             .first_task_size = stream.first_task_bytes,
                                             .task_count = stream.task_count};
        if (ane_check_program_create(&args, &why_))
            return {};
        std::vector<uint32_t> image(ane_program_image_bytes(&args) / sizeof(uint32_t));
        std::memcpy(image.data(), stream.bytes.data(), stream.bytes.size());
        ane_program program;
        ane_task task;
        if (validator_(&program, image.data(), &args, &task, &why_))
            return {};
        return execute(datapath_, program, image, job.weights, random);
    }

    /// Of an unchanged job, which must be accepted and run whole.
    uint64_t digest(Original& job) {
        if (job.digest)
            return *job.digest;
        Random random(0);
        const std::optional<Execution> execution = run(job.stream, job, random);
        if (!execution)
            throw std::runtime_error(fmt::format("the original is refused: {}", why_.text));
        if (execution->kind != Execution::Kind::Whole)
            throw std::runtime_error("the original does not run whole: " + execution->refusal);
        return job.digest.emplace(execution->digest);
    }

private:
    Validator validator_;
    ane_refusal why_ = {};
    ane::mock::Datapath datapath_{1};
};

Validator load_validator(const std::string& library) {
    if (library == "-")
        return ane_program_validate;
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* symbol = handle ? dlsym(handle, "ane_program_validate") : nullptr;
    if (!symbol)
        throw std::runtime_error(dlerror());
    return reinterpret_cast<Validator>(symbol);
}

/// Keeps `subject` naming what is being run.
void search(Judge& judge, std::vector<Original>& jobs, uint64_t seed, uint64_t mutants,
            std::string& subject) {
    const std::vector<size_t> tickets = lottery(jobs);
    std::array<uint64_t, 3> by_kind = {};
    uint64_t accepted = 0, moved = 0;
    for (uint64_t number = 0; number < mutants; ++number) {
        Random random(seed << 32 | number);
        Original& job = jobs[random.among(tickets)];
        subject = fmt::format("mutant {} of {}", number, job.name);
        const std::optional<Execution> execution =
            judge.run(mutate(job.tasks, random), job, random);
        if (!execution)
            continue;
        ++accepted;
        ++by_kind.at(static_cast<size_t>(execution->kind));
        subject = job.name;
        moved +=
            execution->kind == Execution::Kind::Whole && execution->digest != judge.digest(job);
    }
    fmt::print(R"({{"jobs": {}, "tried": {}, "accepted": {}, "whole": {}, "whole_and_moved": {}, )"
               R"("transfers_only": {}, "skipped": {}}})"
               "\n",
               jobs.size(), mutants, accepted, by_kind[0], moved, by_kind[1], by_kind[2]);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 5)
        return 2;
    std::string subject = argv[1];
    try {
        Judge judge(load_validator(argv[1]));
        std::deque<ane::FileBytes> files;
        std::vector<Original> jobs;
        for (const char* name : std::span(argv + 4, argv + argc))
            add_jobs(subject = name, files.emplace_back(name).bytes(), jobs);

        const uint64_t mutants = std::stoull(argv[3]);
        for (Original& job : std::span(jobs).first(mutants == 0 ? jobs.size() : 0)) {
            subject = job.name;
            judge.digest(job);
        }
        search(judge, jobs, std::stoull(argv[2]), mutants, subject);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", subject.c_str(), error.what());
        return dynamic_cast<const Violation*>(&error) ? 1 : 2;
    }
}
