// SPDX-License-Identifier: MIT
// What ONNX Runtime finds when the library is registered.
#include "libane/onnxruntime/provider.hpp"

namespace ane::ort {
namespace {

constexpr const char* hardware_vendor = "Apple";
constexpr uint32_t hardware_vendor_id = 0x106b;

class Factory : public OrtEpFactory {
public:
    Factory()
        : OrtEpFactory{},
          hardware_(take(api->GetEpApi()->ReleaseHardwareDevice,
                         api->GetEpApi()->CreateHardwareDevice, OrtHardwareDeviceType_NPU,
                         hardware_vendor_id, 0, hardware_vendor, nullptr)) {
        ort_version_supported = api_version;
        GetName = [](const OrtEpFactory*) noexcept { return provider_name; };
        GetVendor = [](const OrtEpFactory*) noexcept { return "libane"; };
        GetVendorId = [](const OrtEpFactory*) noexcept { return hardware_vendor_id; };
        GetVersion = [](const OrtEpFactory*) noexcept { return ane_version(); };
        GetSupportedDevices = offer_device;
        CreateEp = create_provider;
        ReleaseEp = [](OrtEpFactory*, OrtEp* ep) noexcept {
            if (ep && !static_cast<Provider*>(ep)->is_forked())
                delete static_cast<Provider*>(ep);
        };

        // Tensors stay in ordinary memory, so there is no allocator, copier or stream.
        CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                             OrtAllocator** allocator) noexcept { return none(allocator); };
        ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
        CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** copier) noexcept {
            return none(copier);
        };
        IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
    }

private:
    template <typename Object>
    static OrtStatus* none(Object** result) {
        *result = nullptr;
        return nullptr;
    }

    /// ONNX Runtime does not discover the engine. One device stands for it, present or not, since
    /// a session's options choose between engines and the mock.
    static OrtStatus* offer_device(OrtEpFactory* self, const OrtHardwareDevice* const* /*found*/,
                                   size_t /*found_count*/, OrtEpDevice** devices, size_t room,
                                   size_t* count) noexcept {
        *count = room > 0 ? 1 : 0;
        if (room == 0)
            return nullptr;
        return api->GetEpApi()->CreateEpDevice(self, static_cast<Factory*>(self)->hardware_.get(),
                                               nullptr, nullptr, devices);
    }

    static OrtStatus* create_provider(OrtEpFactory* /*self*/,
                                      const OrtHardwareDevice* const* /*devices*/,
                                      const OrtKeyValuePairs* const* /*metadata*/, size_t /*count*/,
                                      const OrtSessionOptions* session, const OrtLogger* logger,
                                      OrtEp** provider) noexcept {
        // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guard() handles it.
        return guard([&] { *provider = new Provider(session, logger); });
    }

    std::unique_ptr<OrtHardwareDevice, void (*)(OrtHardwareDevice*)> hardware_;
};

} // namespace
} // namespace ane::ort

using namespace ane::ort;

extern "C" ANE_API OrtStatus* CreateEpFactories(const char* /*registered_name*/,
                                                const OrtApiBase* runtime, const OrtLogger* /*log*/,
                                                OrtEpFactory** factories, size_t room,
                                                size_t* count) {
    const OrtApi* offered = runtime->GetApi(api_version);
    if (!offered) {
        const std::string message =
            fmt::format("{} needs ONNX Runtime 1.{} or later, and this is {}; upgrade it",
                        provider_name, api_version, runtime->GetVersionString());
        return runtime->GetApi(1)->CreateStatus(ORT_FAIL, message.c_str());
    }
    api = offered;
    runtime_version = runtime->GetVersionString();
    *count = 0;
    return guard([&] {
        if (room > 0)
            factories[(*count)++] = new Factory;
    });
}

extern "C" ANE_API OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
    delete static_cast<Factory*>(factory);
    return nullptr;
}
