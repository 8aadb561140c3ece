// SPDX-License-Identifier: MIT
// The driver's state machine on the mock hardware, with a host that does what the module must.
#pragma once

#include "kernel/userspace/ane_core.hpp"
#include "libane/mock/task_manager.hpp"
#include "tests/kernel/validation.hpp"

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>

namespace machine {

using ane::mock::Switches;
using ane::target::TaskStream;
using Bytes = std::vector<std::byte>;

/// An address space. Each buffer starts at a multiple of `spacing`, and all else faults.
struct Space : ane_client {
    static constexpr uint32_t spacing = 1 << 22;

    Space() : ane_client{} {}

    uint32_t add(Bytes contents) {
        buffers.push_back(std::move(contents));
        return buffers.size() * spacing;
    }
    Bytes& at(uint32_t address) { return buffers.at(address / spacing - 1); }

    std::span<std::byte> translate(uint32_t address, size_t bytes) {
        if (address < spacing || address / spacing > buffers.size() ||
            address % spacing + bytes > at(address).size())
            throw ane::mock::TranslationFault("unmapped");
        return std::span(at(address)).subspan(address % spacing, bytes);
    }

    std::deque<Bytes> buffers;
};

struct Job : ane_job {
    ane_program facts = {};
    Space* space = nullptr;
    std::optional<int> error;
    /// The buffer at ANE_BAR_FIRST_IO, as it was when the job was handed back.
    Bytes result;
};

inline TaskStream builtin(ane_builtin which) {
    const drm_ane_program_create args = ane_builtin_describe(which);
    std::vector<uint32_t> words(args.size / sizeof(uint32_t));
    ane_task task;
    ane_builtin_write(which, words.data(), &task);
    const auto bytes = std::as_bytes(std::span(words));
    return {.bytes = {bytes.begin(), bytes.end()},
            .first_task_bytes = args.first_task_size,
            .task_count = args.task_count};
}

/// Normal fp16 values, which a copy leaves as they are. No byte is 0 or the mock's marker.
inline Bytes pattern(size_t bytes, unsigned seed) {
    Bytes values(bytes);
    for (size_t i = 0; i < bytes; ++i)
        values[i] = static_cast<std::byte>(0x10 + (i + seed) % 61);
    return values;
}

class Machine : ane::mock::Bus {
public:
    struct Options {
        uint32_t slot_count = ANE_SLOT_COUNT;
        bool polled = false;
        bool ring_early = false;
        bool scrubs = true;
        /// How far the host's power cycle reaches.
        ane::mock::Power power_off = ane::mock::Power::Off;
    };
    /// Longer than the shortest poll, so that the driver sees jobs part-way.
    static constexpr uint64_t step_ns = 3 * ANE_MIN_POLL_NS;

    explicit Machine(const Switches& switches) : Machine(switches, Options{}) {}
    Machine(const Switches& switches, const Options& options)
        : tm(datapath, *this, switches), power_off_(options.power_off) {
        static constexpr auto self = [](void* host) { return static_cast<Machine*>(host); };
        const ane_engine_config config = {
            .mmio = {[](void* host, u32 offset) { return self(host)->tm.read(offset); },
                     [](void* host, u32 offset, u32 value) { self(host)->tm.write(offset, value); },
                     this},
            .power_cycle = [](void* host) { return self(host)->power_cycle(); },
            .job_done = [](void*, ane_job* job, int error) { end(*static_cast<Job*>(job), error); },
            .slot_count = options.slot_count,
            .polled = options.polled,
            .ring_early = options.ring_early,
            .enter = [](void* host, ane_client* client) { return self(host)->enter(client); },
            .scrub = options.scrubs ? &scrub_job() : nullptr};
        power_cycle();
        ane_engine_init(&engine, &config);
    }

    /// Validates `stream`, and gives each BAR a new buffer with the contents that `bars` has for
    /// it.
    Job& prepare(Space& space, const TaskStream& stream, const std::map<uint32_t, Bytes>& bars,
                 uint32_t queue = ANE_PROVEN_QUEUE) {
        const Validation checked(stream);
        ane_refusal why = checked.why;
        const auto require = [&](int error) {
            if (error)
                throw std::runtime_error(why.text);
        };
        require(checked.error);

        Job& job = jobs_.emplace_back();
        job.facts = checked.program;
        job.space = &space;
        const auto image = std::as_bytes(std::span(checked.image));
        ane_job_init(&job, &job.facts, space.add({image.begin(), image.end()}), queue);
        job.client = &space == &host_space ? nullptr : &space;
        for (const auto& [bar, contents] : bars) {
            const drm_ane_binding binding = {.bar = bar, .size = contents.size()};
            require(ane_job_bind(&job, &binding, space.add(contents), contents.size(), &why));
        }
        require(ane_job_check_bound(&job, &why));
        return job;
    }

    Job& scrub_job() {
        return prepare(host_space, builtin(ANE_BUILTIN_SCRUB),
                       {{ANE_BAR_CONSTANTS, Bytes(ANE_BUILTIN_ZERO_BYTES)}});
    }

    void submit(Job& job) { ane_engine_submit(&engine, &job, now); }

    /// Runs until the driver has no job in flight.
    void settle() {
        while (engine.running) {
            if (tm.is_stalled())
                ane_engine_fault(&engine, now);
            else if (tm.interrupt() && !engine.watch.polled)
                ane_engine_interrupt(&engine, now);
            else if (now >= engine.deadline)
                ane_engine_timer(&engine, now);
            else if (tm.has_work())
                tm.step(now += step_ns);
            else
                now = engine.deadline;
        }
    }

    /// Returns the job's result, and throws if it fails.
    const Bytes& run(Job& job) {
        submit(job);
        settle();
        if (job.error != 0)
            throw std::runtime_error("the job failed: " + diagnosis);
        return job.result;
    }

    Space host_space;
    ane::mock::Datapath datapath{1};
    ane::mock::TaskManager tm;
    ane_engine engine = {};
    uint64_t now = 0;
    /// Why the engine last hung.
    std::string diagnosis;

private:
    void read(uint32_t address, std::span<std::byte> into) override {
        std::ranges::copy(current_->translate(address, into.size()), into.begin());
    }
    void write(uint32_t address, std::span<const std::byte> from) override {
        std::ranges::copy(from, current_->translate(address, from.size()).begin());
    }

    int enter(ane_client* client) {
        current_ = client ? static_cast<Space*>(client) : &host_space;
        return tm.has_work() ? -EBUSY : 0;
    }

    int power_cycle() {
        if (!tm.diagnosis().empty())
            diagnosis = tm.diagnosis();
        tm.set_power(power_off_);
        tm.set_power(ane::mock::Power::On);
        return 0;
    }

    static void end(Job& job, int error) {
        job.error = error;
        if (job.bound_bars >> ANE_BAR_FIRST_IO & 1)
            job.result = job.space->at(job.bars[ANE_BAR_FIRST_IO]);
    }

    ane::mock::Power power_off_;
    Space* current_ = &host_space;
    std::deque<Job> jobs_;
};

} // namespace machine
