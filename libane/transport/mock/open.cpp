// SPDX-License-Identifier: MIT
// Opening a mock: which engine the new file gets.
#include "libane/transport/mock/file.hpp"

namespace ane::transport {
namespace {

/// The first to open an engine sets its threads. It lasts until its last file closes.
std::shared_ptr<Engine> shared_engine(std::string_view name,
                                      const std::function<std::shared_ptr<Engine>()>& create) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<Engine>> engines;

    const std::lock_guard lock(mutex);
    std::erase_if(engines, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Engine>& known = engines[std::string(name)];
    std::shared_ptr<Engine> engine = known.lock();
    if (!engine)
        known = engine = create();
    return engine;
}

} // namespace

std::unique_ptr<Transport> open_mock(unsigned threads, std::string_view switches) {
    const DriverChoice choice = choose_driver(switches);
    mock::Switches parsed =
        mock::parse_switches(choice.other_switches, {.memory = mock::Switches::Memory::Marker});
    // The earlier drivers use slot 0 of queue 4 alone, as ours does when it has no other.
    if (choice.driver != MockedDriver::Ours)
        parsed.second_slot = mock::Switches::SecondSlot::Broken;
    const auto create = [&] { return std::make_shared<Engine>(threads, parsed, choice.options); };
    return std::make_unique<MockFile>(
        choice.options.shared ? shared_engine(switches, create) : create(), choice.driver);
}

} // namespace ane::transport
