// SPDX-License-Identifier: MIT
// Sixteen processes run the workload of tests/load/, while their allocations fail and they are
// killed. The host sets the device to lose and invent interrupts, and reads what this prints.
#include "tests/load/workload.hpp"
#include "tests/qemu/guest/child.hpp"
#include "tests/qemu/guest/failing_allocations.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <random>
#include <thread>

#include "tests/support/unit.hpp"

using namespace uapi;
using ane::transport::Transport;

namespace {

constexpr size_t client_count = 16;
/// A client closes its file after this many jobs at the latest, and looks whether to stop.
constexpr uint64_t jobs_in_a_shift = 24;
constexpr uint64_t jobs_between_kills = 50;
/// One call in so many has an allocation fail, which is one of its first few.
constexpr uint32_t failing_call_rate = 3, first_allocations = 24;

/// The latest point of a timeline that has been given a fence.
uint64_t last_point(Transport& file, uint32_t timeline) {
    uint64_t point = 0;
    drm_syncobj_timeline_array args = {pointer_to(&timeline), pointer_to(&point), 1,
                                       DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED};
    assert_int_equal(file.ioctl(DRM_IOCTL_SYNCOBJ_QUERY, &args), 0);
    return point;
}

template <typename Element>
std::vector<Element> elements_of(const drm_ane_array& array) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the uAPI passes pointers as integers.
    const auto* first = reinterpret_cast<const Element*>(array.pointer);
    return {first, first + array.count};
}

/// The node, with two additions. Allocations fail. Each job also signals the next point of a
/// timeline, by which another process sees its fence even if this one is killed.
class WatchedNode final : public Transport {
public:
    WatchedNode(const node::FileDescriptor& timeline, std::minstd_rand& random) : random_(random) {
        int error = 0;
        sometimes_short_of_memory([&] {
            const int file = open(node::path, O_RDWR);
            error = file < 0 ? errno : close(file);
        });
        assert_true(error == 0 || error == ENOMEM);

        drm_syncobj_handle args = {.fd = timeline.get()};
        assert_int_equal(file_->ioctl(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args), 0);
        timeline_ = args.handle;
        point_ = last_point(*file_, timeline_);
    }

    int ioctl(unsigned long request, void* argument) override {
        switch (request) {
        case DRM_IOCTL_ANE_JOB_SUBMIT:
            return submit(*static_cast<drm_ane_job_submit*>(argument));
        case DRM_IOCTL_ANE_BO_CREATE:
        case DRM_IOCTL_ANE_CONTEXT_CREATE:
        case DRM_IOCTL_ANE_PROGRAM_CREATE:
            return allocating_call(request, argument);
        default:
            return file_->ioctl(request, argument);
        }
    }

    void* mmap(size_t bytes, uint64_t offset) override {
        void* address = nullptr;
        sometimes_short_of_memory([&] { address = file_->mmap(bytes, offset); });
        return address;
    }

    void munmap(void* address, size_t bytes) override { file_->munmap(address, bytes); }
    std::string diagnosis() const override { return file_->diagnosis(); }

private:
    void sometimes_short_of_memory(const std::function<void()>& call) {
        if (random_() % failing_call_rate == 0)
            allocations_.fail_in(1 + random_() % first_allocations, call);
        else
            call();
    }

    int allocating_call(unsigned long request, void* argument) {
        int error = 0;
        sometimes_short_of_memory([&] { error = file_->ioctl(request, argument); });
        return error;
    }

    int submit(drm_ane_job_submit& args) {
        std::vector jobs = elements_of<drm_ane_job>(args.jobs);
        std::vector<std::vector<drm_ane_sync>> syncs(jobs.size());
        for (size_t index = 0; index < jobs.size(); ++index) {
            syncs[index] = elements_of<drm_ane_sync>(jobs[index].out_syncs);
            syncs[index].push_back({.handle = timeline_, .point = point_ + index + 1});
            jobs[index].out_syncs = array_of(syncs[index]);
        }
        drm_ane_job_submit watched = {args.context, args.flags, array_of(jobs)};
        const int error = allocating_call(DRM_IOCTL_ANE_JOB_SUBMIT, &watched);
        args.first_job = watched.first_job;
        point_ += error == 0 ? jobs.size() : 0;
        return error;
    }

    std::minstd_rand& random_;
    node::FailingAllocations allocations_;
    std::unique_ptr<Transport> file_ = ane::transport::open_node(node::path);
    uint32_t timeline_ = 0;
    uint64_t point_ = 0;
};

/// In memory that all the processes share.
struct Board {
    std::atomic<bool> stop;
    std::array<load::Tally, client_count> tallies;
};

Board& shared_board() {
    void* memory =
        mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return *new (memory) Board();
}

/// A killed client's successor takes over its tally and its timeline.
class Crowd {
public:
    explicit Crowd(const load::Plan& plan) : plan_(plan) {
        for (size_t seat = 0; seat < client_count; ++seat) {
            timelines_.push_back(watcher_.sync_object());
            clients_.push_back(start(seat));
        }
    }

    load::Tally total() const {
        load::Tally sum;
        for (const load::Tally& tally : board_.tallies)
            sum += tally;
        return sum;
    }

    void assert_all_run() const {
        for (const node::Child& client : clients_)
            assert_false(client.status().has_value());
    }

    /// Returns whether the client had a job that had not ended.
    bool kill_and_replace_one() {
        const size_t seat = random_() % client_count;
        const uint64_t point = last_point(*watcher_.device, timelines_[seat]);
        clients_[seat].kill();
        const bool mid_job = watcher_.wait(timelines_[seat], point, 0, 0) == -ETIME;
        assert_int_equal(clients_[seat].wait(), node::Child::killed);
        clients_[seat] = start(seat);
        return mid_job;
    }

    /// Returns how many fences there were. A point signals only once all before it have.
    uint64_t finish() {
        board_.stop = true;
        uint64_t fences = 0;
        for (size_t seat = 0; seat < client_count; ++seat) {
            assert_int_equal(clients_[seat].wait(), 0);
            const uint64_t point = last_point(*watcher_.device, timelines_[seat]);
            const std::chrono::nanoseconds deadline =
                (std::chrono::steady_clock::now() + plan_.patience).time_since_epoch();
            assert_int_equal(watcher_.wait(timelines_[seat], point, 0, deadline.count()), 0);
            fences += point;
        }
        return fences;
    }

private:
    node::Child start(size_t seat) {
        drm_syncobj_handle args = {timelines_[seat]};
        assert_int_equal(watcher_.call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, args), 0);
        const node::FileDescriptor timeline(args.fd, "sync object");
        const uint64_t seed = random_();
        return node::Child([&] {
            std::minstd_rand random(~seed);
            load::Plan plan = plan_;
            plan.seed = seed << 32;
            do {
                load::run_client([&] { return std::make_unique<WatchedNode>(timeline, random); },
                                 plan, board_.tallies[seat]);
                ++plan.seed;
            } while (!board_.stop);
        });
    }

    load::Plan plan_;
    std::mt19937 random_{static_cast<uint32_t>(plan_.seed)};
    Board& board_ = shared_board();
    Client watcher_;
    std::vector<uint32_t> timelines_;
    std::vector<node::Child> clients_;
};

} // namespace

TEST(crowd_of_clients_with_every_fault) {
    const uint64_t goal = node::setting("JOBS");
    node::prepare_allocation_failures();
    Crowd crowd({.seed = node::setting("SEED"),
                 .jobs = jobs_in_a_shift,
                 .hang_rate = static_cast<uint32_t>(node::setting("HANG_RATE")),
                 .fault_rate = 100,
                 .abandon_rate = 8});

    uint64_t kills = 0, kills_mid_job = 0;
    // Faults come by chance, so a short run may have to go on for one of each.
    const auto has_met_all = [&](const load::Tally& tally) {
        return tally.hung && tally.faulted && kills_mid_job && node::failed_page_allocations();
    };
    for (load::Tally tally; tally.right < goal * (has_met_all(tally) ? 1 : 10);) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        crowd.assert_all_run();
        tally = crowd.total();
        for (; kills < tally.right / jobs_between_kills; ++kills) {
            kills_mid_job += crowd.kill_and_replace_one();
            // The host gives up on a guest that is silent for long.
            fmt::print(stderr, "{} jobs are right\n", tally.right);
        }
    }

    const uint64_t fences = crowd.finish();
    const load::Tally tally = crowd.total();
    assert_true(fences >= tally.submitted);
    for (const auto& [name, count] : {std::pair{"fences signalled", fences},
                                      {"jobs right", tally.right},
                                      {"jobs hung", tally.hung},
                                      {"jobs faulted", tally.faulted},
                                      {"jobs cancelled", tally.cancelled},
                                      {"jobs abandoned by close", tally.abandoned},
                                      {"files opened", tally.files},
                                      {"clients killed mid-job", kills_mid_job},
                                      {"failed slab allocations", node::failed_slab_allocations()},
                                      {"failed page allocations", node::failed_page_allocations()},
                                      {"calls refused with ENOMEM", tally.retried}})
        fmt::print("{} = {}\n", name, count);
}
