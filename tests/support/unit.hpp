// SPDX-License-Identifier: MIT
// CMocka for C++: TEST(name) registers a case, and an escaping exception fails it.
// Include this last: CMocka's macros collide with names in the standard headers.
#pragma once

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

extern "C" {
#include <cmocka.h>
}

namespace unit {

inline std::vector<CMUnitTest>& cases() {
    static std::vector<CMUnitTest> all;
    return all;
}

/// The message of the exception that `action` throws; empty if it throws none.
template <typename Exception = std::exception, typename Action>
std::string thrown_by(Action&& action) {
    try {
        action();
    } catch (const Exception& error) {
        return error.what();
    }
    return {};
}

template <void (*Body)()>
void guarded(void** /*state*/) {
    // CMocka fails a case with longjmp, which must not leave a catch block.
    const std::string message = thrown_by(Body);
    if (!message.empty())
        fail_msg("exception: %s", message.c_str());
}

template <void (*Body)()>
bool enrol(const char* name) {
    cases().push_back({name, guarded<Body>, nullptr, nullptr, nullptr});
    return true;
}

inline void assert_contains(const std::string& text, const std::string& part) {
    if (text.find(part) == std::string::npos)
        fail_msg("\"%s\" does not contain \"%s\"", text.c_str(), part.c_str());
}

} // namespace unit

#define TEST(name)                                                                                 \
    static void name();                                                                            \
    static const bool name##_enrolled = unit::enrol<name>(#name);                                  \
    static void name()
