// SPDX-License-Identifier: MIT
#include "libane/mock/switches.hpp"

#include "libane/mock/datapath/forms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

namespace ane::mock {
namespace {

template <typename Setting>
void assign(Setting& setting, size_t value) {
    setting = static_cast<Setting>(value);
}

/// The values are in the order of the member's enumeration.
#define SWITCH(owner, name, ...)                                                                   \
    SwitchName {                                                                                   \
#name, {__VA_ARGS__ }, [](Switches & all, size_t value) { assign((owner).name, value); }   \
    }

std::vector<SwitchName> list_switches() {
    std::vector<SwitchName> names = {
        SWITCH(all, interrupt, "level", "never", "stuck"),
        SWITCH(all, second_slot, "works", "broken"),
        SWITCH(all, busy_doorbell, "held", "lost", "wedges"),
        SWITCH(all, arbitration, "lowest_first", "highest_first", "between_tasks"),
        SWITCH(all, events, "masks", "small_fifo", "early"),
        SWITCH(all, idle_bit, "late", "at_once"),
        SWITCH(all, read_after_fault, "harmless", "fatal"),
        SWITCH(all, power_cycle, "resets", "needs_parent"),
        SWITCH(all, memory, "kept", "marker"),
        SWITCH(all, full_fifo, "harmless", "wedges"),
        SWITCH(all, slot_loading, "harmless", "loses_l2"),
        SWITCH(all, table_switch, "harmless", "wedges"),
        SWITCH(all, tlb_flush, "harmless", "wedges"),
        SWITCH(all, ring_early, "0", "1"),
        SWITCH(all.datapath, bias_order, "before_scale", "after_scale"),
        SWITCH(all.datapath, bias_rounding, "once", "twice"),
        SWITCH(all.datapath, scale_rounding, "once", "twice"),
        SWITCH(all.datapath, line_rounding, "once", "twice"),
        SWITCH(all.datapath, table_input, "rounded", "unrounded"),
        SWITCH(all.datapath, scale_place, "sum", "weights"),
        SWITCH(all.datapath, planar_order, "scale_first", "bias_first"),
        SWITCH(all.datapath, planar_relu, "last", "first"),
        SWITCH(all.datapath, planar_rounding, "ties_away", "ties_even"),
        SWITCH(all.datapath, planar_precision, "fp32", "fp16"),
        SWITCH(all.datapath, planar_range, "fp32", "fp16"),
        SWITCH(all.datapath, mean_scale, "fp32", "fp16"),
        SWITCH(all.datapath, sum_rule, "fours", "exact", "running"),
        SWITCH(all.datapath, epsilon, "after_scale", "before_scale", "ignored"),
        SWITCH(all.datapath, post_functions, "exact", "rounded_input"),
        SWITCH(all.datapath, skipped_zeros, "works", "hangs"),
        SWITCH(all.datapath, row_padding, "same_unit", "next_unit"),
        SWITCH(all.datapath, source_padding, "ignored", "leaks"),
        SWITCH(all.datapath, queue_size, "enough", "larger"),
        SWITCH(all.datapath, planar_queue_size, "enough", "larger"),
    };
    uint64_t bit = 1;
    for (const Form& form : forms()) {
        names.push_back({form.name,
                         {"works", form.failure == Form::Failure::Hangs ? "hangs" : "garbled"},
                         [bit](Switches& all, size_t fails) {
                             uint64_t& failing = all.datapath.failing_forms;
                             failing = fails != 0 ? failing | bit : failing & ~bit;
                         }});
        bit <<= 1;
    }
    return names;
}

std::string with_underscores(std::string_view word) {
    std::string plain(word);
    std::ranges::replace(plain, '-', '_');
    return plain;
}

} // namespace

const std::vector<SwitchName>& switch_names() {
    static const std::vector<SwitchName> names = list_switches();
    return names;
}

void set_switch(Switches& switches, std::string_view name, std::string_view value) {
    const std::vector<SwitchName>& all = switch_names();
    const auto found = std::ranges::find(all, with_underscores(name), &SwitchName::name);
    if (found == all.end()) {
        std::vector<std::string_view> names;
        std::ranges::transform(all, std::back_inserter(names), &SwitchName::name);
        std::ranges::sort(names);
        throw std::invalid_argument(fmt::format("the mock has no switch '{}'; its switches are {}",
                                                name, fmt::join(names, ", ")));
    }
    const auto chosen = std::ranges::find(found->values, with_underscores(value));
    if (chosen == found->values.end())
        throw std::invalid_argument(fmt::format("the switch {}: '{}' is not one of {}", name, value,
                                                fmt::join(found->values, ", ")));
    found->set(switches, chosen - found->values.begin());
}

Switches parse_switches(std::string_view settings, Switches switches) {
    while (!settings.empty()) {
        const std::string_view setting = settings.substr(0, settings.find(','));
        settings.remove_prefix(std::min(setting.size() + 1, settings.size()));
        const size_t equals = std::min(setting.find('='), setting.size());
        set_switch(switches, setting.substr(0, equals),
                   setting.substr(std::min(equals + 1, setting.size())));
    }
    return switches;
}

} // namespace ane::mock
