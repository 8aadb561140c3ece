# SPDX-License-Identifier: MIT
"""Programs that know nothing of this project find the mock at /dev/accel/accel0."""

import json
import shutil
import textwrap

import numpy as np
import pytest
from legacy_support import halves

NODE = "/dev/accel/accel0"
NOTICE = f"ane-shim: {NODE} is the mock device, not a real engine\n"

# Every script below starts with this.
PRELUDE = f"""
import ctypes, errno, fcntl, mmap, os, stat, struct, subprocess, sys
NODE = "{NODE}"
BO_INIT, SUBMIT = 0xC0186441, 0xC0986443
libc = ctypes.CDLL(None, use_errno=True)

def create(device, size=0x4000):
    request = bytearray(struct.pack("<IIQQ", 0, 0, size, 0))
    fcntl.ioctl(device, BO_INIT, request)
    handle, _, _, offset = struct.unpack("<IIQQ", request)
    return handle, offset

def error_of(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except OSError as error:
        return error.errno

def descriptors():
    return len(os.listdir("/proc/self/fd"))
"""


@pytest.fixture(scope="module")
def program(installed):
    return installed.compile("old_ioctls", "cc", "-pthread")


@pytest.fixture
def python(installed):
    def run_script(script, *arguments, **options):
        return installed.python(PRELUDE + textwrap.dedent(script), *arguments, shim=True, **options)

    return run_script


def test_nothing_comes_from_the_checkout(installed, program):
    installed.assert_stands_alone(program, installed.shim, shim=True)


@pytest.mark.parametrize("how", ["once", "threads", "fork"])
def test_a_program_with_its_own_ioctls(installed, program, network, how):
    done = installed.run(program, network.path, how, given=network.given, shim=True)
    network.assert_right(done.stdout)
    assert done.stderr == NOTICE


@pytest.mark.parametrize("large_files", [[], ["-D_FILE_OFFSET_BITS=64"]])
def test_a_fortified_program(installed, network, large_files):
    options = "-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", *large_files
    fortified = installed.compile("old_ioctls", "cc", "-pthread", *options)
    assert (b"__open64_2" if large_files else b"__open_2") in fortified.read_bytes()
    done = installed.run(fortified, network.path, "once", given=network.given, shim=True)
    network.assert_right(done.stdout)


@pytest.mark.parametrize("name", ["binary_sub_1x128x16x16", "chain_pair_mm_silu_d256_s64"])
@pytest.mark.parametrize("switches", ["", "driver=blocking"])
def test_apples_programs(installed, program, apple, name, switches, tmp_path):
    trial = apple(name)
    (tmp_path / "apple.anec").write_bytes(trial.anec())
    given = halves(trial.inputs.values())
    done = installed.run(
        program, tmp_path / "apple.anec", "once", given=given, shim=True, ANE_SHIM_SWITCHES=switches
    )
    assert trial.fault(np.frombuffer(done.stdout, np.float16)) is None


def test_a_python_program_with_its_own_ioctls(python, network):
    script = """
        import numpy as np
        whole = open(sys.argv[1], "rb").read()
        size, first, count, tasks, _, inputs, outputs = struct.unpack_from("<QIIQQII", whole)
        pages = struct.unpack_from("<32I", whole, 0x28)
        device = os.open(NODE, os.O_RDWR)
        handles, maps = [0] * 32, {}
        for bar in np.flatnonzero(pages):
            handles[bar], offset = create(device, pages[bar] << 14)
            maps[bar] = mmap.mmap(device, pages[bar] << 14, offset=offset)
        maps[0].write(whole[-size:])

        def tensor(bar):
            n, c, h, w, plane, row = struct.unpack_from("<6Q", whole, 0xA8 + 48 * bar)
            return np.ndarray((n * c, h, w), "f2", maps[bar], strides=(plane, row, 2))

        for x in map(tensor, range(4 + outputs, 4 + outputs + inputs)):
            x.flat = np.frombuffer(sys.stdin.buffer.read(x.nbytes), "f2")
        # Starting a child closes its copies of the descriptors, in memory that it shares.
        subprocess.run(["true"], check=True)
        job = struct.pack("<QII32III", tasks, count, first, *handles, handles[0], 0)
        fcntl.ioctl(device, SUBMIT, job)
        for bar in range(4, 4 + outputs):
            sys.stdout.buffer.write(tensor(bar).tobytes())
    """
    network.assert_right(python(script, network.path, given=network.given).stdout)


@pytest.mark.parametrize("device", [NODE, "auto"])
@pytest.mark.parametrize("switches", ["", "driver=blocking"])
def test_our_own_command_through_libdrm(installed, network, device, switches, tmp_path):
    command = [installed.ane_run, network.path, "--device", device, "--json", "-o", tmp_path]
    for index, array in enumerate(network.inputs):
        np.save(tmp_path / f"in{index}.npy", array)
        command += ["-i", f"{index}={tmp_path}/in{index}.npy"]
    report = json.loads(installed.run(*command, shim=True, ANE_SHIM_SWITCHES=switches).stdout)
    assert report["device"] == NODE
    network.assert_right(halves(np.load(output["file"]) for output in report["outputs"]))


@pytest.mark.parametrize("switches", ["", "driver=blocking"])
def test_the_selftest_does_not_take_it_for_silicon(installed, switches, tmp_path):
    selftest, report = installed.ane_run.with_name("ane-selftest"), tmp_path / "report.json"
    installed.run(
        selftest, "--device", NODE, "--only", "copy,clearing", "-o", report,
        shim=True, ANE_SHIM_SWITCHES=switches,
    )  # fmt: skip
    assert json.loads(report.read_text())["mock"]


def test_every_way_of_opening(python):
    python("""
        libc.fopen.restype = libc.fopen64.restype = ctypes.c_void_p
        path, devices = NODE.encode(), os.open("/dev", os.O_RDONLY)
        stream = open(NODE, "r+b")
        opened = [
            *(getattr(libc, name)(path, os.O_RDWR)
              for name in ["open", "open64", "__open_2", "__open64_2"]),
            *(getattr(libc, name)(devices, b"accel/accel0", os.O_RDWR)
              for name in ["openat", "openat64", "__openat_2", "__openat64_2"]),
            *(libc.fileno(ctypes.c_void_p(fopen(path, b"r+")))
              for fopen in [libc.fopen, libc.fopen64]),
            stream.fileno(),
            os.open("/dev//accel/./accel0", os.O_RDWR),
            os.open("accel0", os.O_RDWR, dir_fd=os.open("/dev/accel/", os.O_DIRECTORY)),
        ]
        assert [create(device)[0] for device in opened] == [1] * len(opened)
        assert os.get_inheritable(opened[0]) and not os.get_inheritable(opened[-1])
        assert error_of(os.open, NODE, os.O_DIRECTORY) == errno.ENOTDIR
        assert error_of(os.open, "/dev/accel/accel1", os.O_RDWR) == errno.ENOENT
    """)


def test_it_is_a_character_device_in_a_directory(installed, python):
    python("""
        import glob, pathlib
        device = os.open(NODE, os.O_RDWR)
        for status in [os.stat(NODE), os.lstat(NODE), os.fstat(device), os.fstat(os.dup(device))]:
            assert stat.S_ISCHR(status.st_mode) and status.st_rdev == os.makedev(261, 0)
        assert os.access(NODE, os.R_OK | os.W_OK) and not os.access(NODE, os.X_OK)
        assert os.access(NODE, os.W_OK, effective_ids=True) and os.path.isdir("/dev/accel")
        assert os.listdir("/dev/accel") == ["accel0"] and glob.glob("/dev/accel/accel*") == [NODE]
        directory = os.open("/dev/accel", os.O_RDONLY)
        assert os.listdir(directory) == os.listdir(directory) == ["accel0"]
        assert pathlib.Path(NODE).resolve(strict=True).is_char_device()
        libc.realpath.restype = ctypes.c_char_p
        assert libc.realpath(b"/dev//accel/accel0", None) == NODE.encode()
        assert libc.realpath(b"/dev/./null", None) == b"/dev/null"
        assert error_of(os.readlink, NODE) == errno.EINVAL

        found = (ctypes.c_void_p * 16)()
        assert libc.glob(b"/dev/accel/*", 0, None, found) == 0 and found[0] == 1
        assert ctypes.cast(found[1], ctypes.POINTER(ctypes.c_char_p))[0] == NODE.encode()
        assert libc.scandir(b"/dev/accel", found, None, libc.alphasort) == 1
        assert b"accel0" in ctypes.string_at(ctypes.c_void_p.from_address(found[0]).value, 32)
    """)
    listing = installed.run("ls", "-l", "/dev/accel", shim=True)
    assert listing.stderr == ""
    assert b"crw-rw-rw-" in listing.stdout
    assert b"261, 0" in listing.stdout


def test_a_device_lasts_as_long_as_any_copy_of_its_descriptor(python):
    python("""
        before = descriptors()
        device = os.open(NODE, os.O_RDWR)
        memory = mmap.mmap(device, 0x4000, offset=create(device)[1])
        copiers = [os.dup, lambda x: os.dup2(x, 90), lambda x: fcntl.fcntl(x, fcntl.F_DUPFD, 50)]
        memory.close()
        for count, copy in enumerate(copiers, 2):
            old, device = device, copy(device)
            os.close(old)
            assert create(device)[0] == count
        os.close(device)
        assert descriptors() == before
        assert error_of(create, os.dup2(os.open("/dev/null", os.O_RDWR), device)) == errno.ENOTTY
    """)


def test_mappings(python):
    python("""
        device = os.open(NODE, os.O_RDWR)
        _, offset = create(device)
        mmap.mmap(device, 0x4000, offset=offset).write(b"kept")
        assert mmap.mmap(device, 0x4000, prot=mmap.PROT_READ, offset=offset)[:4] == b"kept"
        assert error_of(mmap.mmap, device, 0x8000, offset=offset) == errno.EINVAL
        assert error_of(mmap.mmap, device, 0x4000, mmap.MAP_PRIVATE, offset=offset) == errno.EINVAL

        room, fixed = mmap.mmap(-1, 0x4000), 0x10
        address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(room)))
        size, access = ctypes.c_size_t(0x4000), mmap.PROT_READ
        libc.mmap(address, size, access, mmap.MAP_SHARED | fixed, device, ctypes.c_long(offset))
        os.close(device)
        assert room[:4] == b"kept"
    """)


def test_a_descriptor_that_crosses_an_exec_is_refused_with_the_reason(python):
    child = (
        PRELUDE + "assert error_of(create, int(sys.argv[1])) == errno.ENODEV\ncreate(open(NODE))"
    )
    script = """
        device = os.open(NODE, os.O_RDWR)
        command = [sys.executable, "-c", sys.argv[1], str(device)]
        subprocess.run(command, pass_fds=[device], check=True)
        create(device)
    """
    assert "open the device again" in python(script, child).stderr


def test_other_files_are_untouched(python, tmp_path):
    script = """
        import termios
        os.chdir(sys.argv[1])
        os.umask(0)
        os.makedirs("dev/accel")
        file = os.open("dev/accel/accel0", os.O_RDWR | os.O_CREAT, 0o641)
        assert os.fstat(file).st_mode == os.stat("dev/accel/accel0").st_mode == stat.S_IFREG | 0o641
        os.write(file, b"plain")
        assert mmap.mmap(file, 5, mmap.MAP_PRIVATE)[:] == b"plain"
        assert error_of(create, file) == errno.ENOTTY and os.listdir("dev") == ["accel"]
        assert stat.S_ISREG(os.fstat(os.memfd_create("empty")).st_mode)
        reader, writer = os.pipe()
        os.write(writer, b"abc")
        assert fcntl.ioctl(reader, termios.FIONREAD, bytes(4)) == struct.pack("i", 3)
        assert libc.access(None, 0) == -1 and ctypes.get_errno() == errno.EFAULT
        ctypes.set_errno(0)
        assert libc.access(b"dev/accel/accel0", 0) == 0 and ctypes.get_errno() == 0
    """
    assert python(script, tmp_path).stderr == ""


def test_a_refused_job_and_one_that_hangs_are_explained(installed, program, network, tmp_path):
    whole = network.path.read_bytes()
    (tmp_path / "bad.anec").write_bytes(whole[:0x1028] + b"\xfc" * 4 + whole[0x102C:])
    arguments = program, tmp_path / "bad.anec", "once"
    options = {"given": network.given, "shim": True, "status": 1, "ANE_SHIM_QUIET": 1}
    refused = installed.run(*arguments, **options).stderr
    assert refused.startswith("ane-shim: the job was refused: task 0: ")
    # The earlier drivers check nothing, so there the same task reaches the engine.
    hung = installed.run(*arguments, **options, ANE_SHIM_SWITCHES="driver=blocking").stderr
    assert hung.startswith("ane-shim: the job hung: task 0")


def test_a_bad_switch_is_named(installed, program, network):
    done = installed.run(
        program, network.path, "once", shim=True, status=1, ANE_SHIM_SWITCHES="colour=red"
    )
    assert "ANE_SHIM_SWITCHES: the mock has no switch 'colour'" in done.stderr


def test_it_never_hides_a_device_silently(installed, python, tmp_path):
    """A second copy of the shim, behind the first, plays the machine's own device."""
    both = f"{installed.shim} {shutil.copy(installed.shim, tmp_path / 'behind.so')}"
    assert python("create(open(NODE))", ANE_SHIM_QUIET=1).stderr == ""
    done = python("create(open(NODE))", ANE_SHIM_QUIET=1, LD_PRELOAD=both)
    assert "hides this machine's own device" in done.stderr
