// SPDX-License-Identifier: MIT
// What the driver assumes of the task manager and the DARTs, as far as a client can see it.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include "kernel/uapi/drm/ane_accel.h"

#include <fmt/format.h>

namespace ane::selftest {
namespace {

constexpr uint32_t t8103 = 0x8103;
constexpr const char* needs_debugfs = "the driver's state is in debugfs; run as root to judge this";

/// What the driver says of itself. A name that it does not give reads as empty.
DriverFacts facts(Bench& bench) {
    return driver_facts(*bench.device());
}

Finding not_judged(std::string why) {
    return {Outcome::NotJudged, std::move(why)};
}

Finding differs(std::string how) {
    return {Outcome::Differs, std::move(how)};
}

/// A job that copies one row again and again.
Trial& add_chain(Trials& trials, size_t tasks, std::string label = {}) {
    Trial& t = trials.add(std::move(label));
    const target::Descriptor task = copy_out(t, t.input({.columns = 128}));
    t.tasks.resize(tasks, task);
    return t;
}

/// Submits copies in one call. With `eagerly`, each is read as its own fence signals.
Finding run_batch(Bench& bench, Trials& trials, size_t count, bool eagerly) {
    std::deque<Job> jobs;
    std::vector<Job*> batch;
    for (size_t i = 0; i < count; ++i) {
        Trial& t = trials.add(fmt::format("job {}", i + 1));
        copy_out(t, t.input({16, 16, 64}));
        batch.push_back(&jobs.emplace_back(bench.device(), t));
    }
    const Context context(bench.device());
    context.submit(batch);
    if (!eagerly)
        jobs.back().finish();
    std::vector<Result> results;
    results.reserve(count);
    for (const Job& job : jobs)
        results.push_back(job.finish());

    Finding finding;
    for (size_t i = 0; i < count; ++i)
        finding.judge(trials.all()[i], bench.expected(trials.all()[i]), results[i]);
    return finding;
}

/// Calls `action` with the last of a run of jobs, and then `conclude`. Unless all but that job had
/// ended by then, `action` met a busy engine; otherwise it all starts again, with a longer run.
Finding while_busy(Bench& bench, Trials& trials, const std::function<void(const Job&)>& action,
                   const std::function<void(Finding&)>& conclude) {
    constexpr size_t most_jobs = 256; // As many failures as a context remembers.
    const Trial& trial = add_chain(trials, 200, "the running job");
    const Result expected = bench.expected(trial);
    Job job(bench.device(), trial);
    const Context context(bench.device());
    for (size_t count = 4; count <= most_jobs; count *= 4) {
        context.submit(std::vector(count, &job));
        action(job);
        const bool was_busy = job.is_pending(1);
        Finding finding;
        finding.judge(trial, expected, job.finish(count));
        conclude(finding);
        if (was_busy || finding.outcome != Outcome::Agrees)
            return finding;
    }
    return not_judged("the engine never stayed busy for long enough");
}

Finding interrupt(Bench& bench, Trials& trials) {
    auto before = facts(bench);
    if (before.parameters["interrupts"] == "0")
        return not_judged("the module was loaded with interrupts=0");
    if (before.state.empty())
        return not_judged(needs_debugfs);
    // More than the driver lets pass before it gives the interrupt up.
    for (int job = 0; job < 8; ++job)
        add_chain(trials, 1);
    Finding finding = bench.compare(trials);
    auto after = facts(bench);
    if (finding.outcome != Outcome::Agrees ||
        (after.state["interrupts"] == "yes" &&
         after.state["interrupted_jobs"] != before.state["interrupted_jobs"]))
        return finding;
    if (after.state["hears_faults"] == "no" && after.parameters["hear_faults"] == "Y")
        return differs("it arrives on the DARTs' line, so the driver polls");
    return differs("it is never raised, or never drops, so the driver polls");
}

Finding second_slot(Bench& bench, Trials& trials) {
    const drm_ane_device_info info = query(*bench.device());
    if (info.slot_count > 1)
        return run_batch(bench, trials, 2, false);
    auto driver = facts(bench);
    if (driver.parameters["second_slot"] == "0")
        return not_judged("the module was loaded with second_slot=0");
    if (driver.state["can_reset"] == "no")
        return not_judged("the driver did not try it, since it could not reset a hang");
    if (driver.state["can_reset"].empty() && info.chip != t8103)
        return not_judged(needs_debugfs);
    return differs("the driver's trial of them failed, so it uses slot 0 of queue 4");
}

Finding busy_doorbell(Bench& bench, Trials& trials) {
    auto driver = facts(bench);
    if (driver.parameters["ring_early"] != "Y")
        return not_judged("only ring_early=1 relies on it; load the module so to judge this");
    if (driver.state.empty())
        return not_judged(needs_debugfs);
    if (driver.state["ring_early"] != "yes")
        return differs("the driver's trial of it failed, so it waits until the engine is idle");
    return run_batch(bench, trials, 2, false);
}

Finding events(Bench& bench, Trials& trials) {
    return run_batch(bench, trials, 6, true);
}

void full_fifo(Trials& trials) {
    add_chain(trials, 1000);
}

/// Jobs of every priority start together, so that slots are loaded while results are in L2.
Finding slot_loading(Bench& bench, Trials& trials) {
    const drm_ane_device_info info = query(*bench.device());
    std::deque<Context> contexts;
    std::deque<Job> jobs;
    for (int priority = info.min_priority; priority <= info.max_priority; ++priority) {
        Trial& t = trials.add(fmt::format("priority {}", priority));
        Tensor tensor = t.input(image);
        for (int step = 0; step < 8; ++step)
            tensor = stage(t, tensor);
        copy_out(t, tensor);
        jobs.emplace_back(bench.device(), t);
        contexts.emplace_back(bench.device(), priority);
    }
    return while_busy(
        bench, trials,
        [&](const Job& gate) {
            for (size_t i = 0; i < jobs.size(); ++i)
                contexts[i].submit({&jobs[i]}, &gate);
        },
        [&](Finding& finding) {
            for (size_t i = 0; i < jobs.size(); ++i)
                finding.judge(trials.all()[i], bench.expected(trials.all()[i]), jobs[i].finish());
        });
}

Finding tlb_flush(Bench& bench, Trials& trials) {
    const auto remap = [&](const Job&) {
        for (int i = 0; i < 4; ++i)
            const runtime::Buffer passing(bench.device(), ANE_PAGE_BYTES);
    };
    return while_busy(bench, trials, remap, [](Finding&) {});
}

/// Both files hold a job at once, most likely at the same addresses.
Finding table_switch(Bench& bench, Trials& trials) {
    const Client other = bench.open_again();
    const std::array devices = {bench.device(), other.device()};
    Finding finding;
    for (int round = 0; round < race_rounds && finding.outcome == Outcome::Agrees; ++round) {
        std::deque<Job> jobs;
        for (const DevicePointer& device : devices)
            jobs.emplace_back(device, add_chain(trials, 2, jobs.empty() ? "this file" : "another"));
        for (size_t i = 0; i < jobs.size(); ++i) {
            const Context context(devices.at(i));
            const Trial& trial = trials.all().at(round * jobs.size() + i);
            context.submit({&jobs[i]});
            finding.judge(trial, bench.expected(trial), jobs[i].finish());
        }
    }
    return finding;
}

Finding clearing(Bench& bench, Trials& trials) {
    if (bench.is_mock())
        return not_judged("each open of the mock has an engine of its own");
    constexpr Shape shape = {16, 16, 128};
    // No value is 0, which is what the clearing job writes.
    Trial& fill = trials.add("filling L2");
    copy_out(fill, stage(fill, fill.input(shape, uniform(1, 1000))));
    Trial& peek = trials.add("reading L2");
    copy_out(peek, peek.resident(shape));

    Client other = bench.open_again();
    const Result secrets = bench.expected(fill);
    Finding finding;
    finding.judge(fill, secrets, bench.client().run(fill));
    if (finding.outcome != Outcome::Agrees)
        return finding;
    const Result own = bench.client().run(peek);
    const Result foreign = own.error == 0 ? other.run(peek) : own;
    if (foreign.error != 0) {
        finding.judge(peek, secrets, foreign);
        return finding;
    }

    size_t leaked = 0;
    for (size_t i = 0; i < shape.size(); ++i)
        leaked += foreign.values[i] == secrets.values[i];
    // A few may match by chance.
    if (leaked > shape.size() / 100)
        return differs(fmt::format("another file read {} of {} values", leaked, shape.size()));
    auto driver = facts(bench);
    if (driver.state["scrub"] == "no" && driver.parameters["scrub"] == "Y")
        return differs("nothing leaked, but the clearing job failed, so the power is cycled");
    finding.detail = same(own, secrets) ? "L2 survives between one file's jobs"
                                        : "L2 does not survive even between one file's jobs";
    return finding;
}

Finding power_cycle(Bench& bench, Trials& trials) {
    auto driver = facts(bench);
    // The driver uses a second slot unasked only where it can reset.
    const bool can_reset = driver.state.empty() ? query(*bench.device()).slot_count > 1 &&
                                                      driver.parameters["second_slot"] == "-1"
                                                : driver.state["can_reset"] == "yes";
    if (!can_reset)
        return not_judged(driver.state.empty() ? needs_debugfs
                                               : "the driver cannot reset a hang on this machine");

    Trials hangs("hang");
    Trial& hang = add_chain(hangs, 1);
    hang.tasks[0].registers.common.tile_height = 0;
    if (bench.client().run(hang).error == 0)
        return not_judged("a tile height of 0 did not hang the engine");
    for (int round = 0; round < race_rounds; ++round) {
        Trial& t = trials.add("after the hang");
        convolve_out(t, t.input(image), 16, square(3));
    }
    return bench.compare(trials);
}

} // namespace

Probes driver_probes() {
    return {
        {"interrupt", "A job's end raises the engine's interrupt", {}, interrupt},
        {"second_slot", "Both slots of every queue run jobs", {"copy_planes"}, second_slot},
        {"busy_doorbell", "A doorbell rung during a job is held", {"second_slot"}, busy_doorbell},
        {"events", "A job's output is in memory when its fence signals", {"copy_planes"}, events},
        {"full_fifo", "A long job's unread events do no harm", {"concatenation"}, full_fifo},
        {"slot_loading",
         "Loading other queues' slots does not disturb a job",
         {"second_slot", "events", "l2_resident"},
         slot_loading},
        {"tlb_flush", "Memory can be mapped during a job", {"events", "concatenation"}, tlb_flush},
        {"table_switch",
         "The DARTs can change address space between jobs",
         {"concatenation"},
         table_switch},
        {"clearing",
         "One file cannot read what another left in L2",
         {"table_switch", "l2_resident"},
         clearing},
    };
}

Probes hanging_probes() {
    return {{"power_cycle", "Cutting the power ends a hang", {"conv_3x3"}, power_cycle}};
}

} // namespace ane::selftest
