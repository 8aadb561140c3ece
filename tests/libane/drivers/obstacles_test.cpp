// SPDX-License-Identifier: MIT
// Why an engine cannot be used, on made-up trees of /sys, /proc, /lib and /dev.
#include "libane/runtime/obstacles.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "tests/support/unit.hpp"

using namespace ane::runtime;
namespace fs = std::filesystem;

namespace {

const std::string tree = "sys/firmware/devicetree/base/";
const std::string node = tree + "soc/ane@26bc04000/";
const std::string device = "sys/bus/platform/devices/26bc04000.ane/";

class Fake {
public:
    Fake() {
        std::string name = fs::temp_directory_path() / "ane-machine-XXXXXX";
        assert_non_null(::mkdtemp(name.data()));
        root = name;
        write("proc/sys/kernel/osrelease", "6.19.1-asahi\n");
    }
    Fake(const Fake&) = delete;
    Fake& operator=(const Fake&) = delete;
    ~Fake() { fs::remove_all(root); }

    void write(const std::string& path, const std::string& text = "") const {
        fs::create_directories((root / path).parent_path());
        std::ofstream(root / path) << text;
    }
    void set(const std::string& property, const std::vector<std::string>& values) const {
        std::string text;
        for (const std::string& value : values)
            text += value + '\0';
        write(property, text);
    }
    void link(const std::string& path, const std::string& target) const {
        fs::create_directories((root / path).parent_path());
        fs::create_symlink(root / target, root / path);
    }

    void add_chip(const std::string& chip) const {
        set(tree + "compatible", {"apple,j274", "apple," + chip, "apple,arm-platform"});
        set(tree + "soc/iommu@26b800000/compatible", {"apple," + chip + "-dart"});
    }
    void add_engine() const {
        set(node + "compatible", {"apple,t8103-ane"});
        write(device + "uevent",
              "OF_NAME=ane\nOF_COMPATIBLE_0=apple,t8103-ane\nOF_COMPATIBLE_N=1\n");
        link(device + "of_node", node);
    }

    void says(const std::vector<std::string>& phrases) const {
        for (const std::string& phrase : phrases)
            unit::assert_contains(explain_absence(Machine(root)), phrase);
    }

    fs::path root;
};

} // namespace

TEST(a_machine_that_is_not_apples_has_no_engine) {
    const Fake fake;
    fake.says({"not an Apple silicon machine"});
    fake.set(tree + "compatible", {"raspberrypi,5-model-b", "brcm,bcm2712"});
    fake.write("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\n");
    fake.says({"not an Apple silicon machine"});
    fake.write("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x61\n");
    fake.says({"virtual machine on a Mac"});
}

TEST(another_chip_is_named) {
    const Fake fake;
    fake.add_chip("t6021");
    fake.says({"M2 Max (t6021)", "only the engine of the M1"});
    fake.add_chip("t9999");
    fake.says({"Apple t9999"});
    fake.add_chip("t6002");
    assert_true(explain_other_chip(Machine(fake.root)).empty());
}

TEST(a_missing_or_disabled_node_is_told_from_a_missing_module) {
    const Fake fake;
    fake.add_chip("t6001");
    fake.says({"M1 Max has no node", "sudo ane-dt apply", "t6000-ane.dtbo"});
    fake.set(node + "compatible", {"apple,t6000-ane"});
    fake.set(node + "status", {"disabled"});
    fake.says({"status \"disabled\""});
    fake.set(tree + "soc@200000000/ane@285c04000/compatible", {"apple,t6000-ane"});
    fake.says({"module is not loaded"});
}

TEST(each_step_to_a_bound_driver_has_its_remedy) {
    const Fake fake;
    fake.add_chip("t8103");
    fake.add_engine();
    const std::string modules = "lib/modules/6.19.1-asahi/modules.dep";
    fake.write("lib/modules/6.18.0-asahi/modules.dep", "extra/ane.ko:\n");
    fake.write(modules, "kernel/drivers/gpu/drm/drm_plane.ko.xz:\nkernel/a.ko: extra/ane.ko\n");
    fake.says({"not installed for Linux 6.19.1-asahi", "headers"});
    fake.write(modules, "kernel/a.ko:\nupdates/dkms/ane.ko.xz: kernel/gpu-sched.ko.xz\n");
    fake.says({"installed but not loaded", "modprobe ane"});
    fake.write("sys/module/ane/refcnt");
    fake.says({"loaded but not bound", "dmesg"});
    fake.set(node + "reg-names", {"engine", "dart0", "dart1", "dart2"});
    fake.says({"loaded but not bound", "dart0", "overlay"});
    fake.link(device + "driver", "sys/bus/platform/drivers/ane");
    fake.says({"has made no device node"});
    fake.write(device + "accel/accel1/dev", "261:1\n");
    fake.says({"/dev/accel/accel1 is missing", "--device /dev/accel/accel1"});
}

TEST(a_container_hides_the_device_tree_and_the_modules_but_not_the_devices) {
    const Fake fake;
    fake.write("sys/bus/platform/devices/23b700000.power-management/uevent",
               "OF_COMPATIBLE_0=apple,t8103-pmgr\nOF_COMPATIBLE_1=apple,pmgr\n");
    fake.says({"M1 has no node"});
    fake.add_engine();
    fs::remove_all(fake.root / tree);
    fake.says({"not loaded", "on the host"});
    fake.link(device + "driver", "sys/bus/platform/drivers/ane");
    fake.write(device + "accel/accel0/dev", "261:0\n");
    fake.says({"container", "--device /dev/accel/accel0"});
}

TEST(other_accelerators_are_left_out_without_being_opened) {
    const Fake fake;
    for (const char* name : {"accel0", "accel1", "accel2", "by-path"})
        fake.write(std::string("dev/accel/") + name);
    fake.link("sys/class/accel/accel0/device/driver", "sys/bus/pci/drivers/intel_vpu");
    fake.link("sys/class/accel/accel1/device/driver", "sys/bus/platform/drivers/ane_t6021");
    assert_true(
        Machine(fake.root).device_nodes() ==
        std::vector<std::string>({fake.root / "dev/accel/accel1", fake.root / "dev/accel/accel2"}));
}

TEST(a_refusal_names_the_group_or_the_missing_rule) {
    const Fake fake;
    fake.write("accel0");
    const std::string path = fake.root / "accel0";
    const gid_t id = ::getegid() == 0 ? 1 : ::getegid();
    assert_int_equal(::chown(path.c_str(), ::geteuid(), id), 0);
    ::chmod(path.c_str(), 0660);
    const group* entry = ::getgrgid(id);
    unit::assert_contains(explain_failed_open(path, EACCES),
                          entry ? std::string("usermod -aG ") + entry->gr_name
                                : "--group-add " + std::to_string(id));
    if (::chown(path.c_str(), ::geteuid(), 65534) == 0)
        unit::assert_contains(explain_failed_open(path, EACCES), "keep-groups");
    ::chmod(path.c_str(), 0600);
    unit::assert_contains(explain_failed_open(path, EACCES), "udev rule");
    unit::assert_contains(explain_failed_open(path, EPERM), "--device " + path);
}
