"""Programs written for CUDPP, built against an installation."""

import re
import shlex
import shutil

import pytest
from support import ROOT, examples_in, library_directory, need_gpu, run, run_installed

FOLDER = ROOT / "tests/cudpp"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


def flags_for(prefix, package, *options):
    search = {"PKG_CONFIG_PATH": library_directory(prefix) / "pkgconfig"}
    return shlex.split(run("pkg-config", "--cflags", "--libs", *options, package, settings=search))


def exports(prefix, library):
    return set(run("nm", "-Dj", "--defined-only", library_directory(prefix) / library).split())


def calls_in(prefix, header):
    text = (prefix / "include" / header).read_text()
    return set(re.findall(r"^CUDPP_DLL CUDPPResult (\w+)\(", text, re.MULTILINE))


@pytest.fixture
def _on_cpu(monkeypatch):
    monkeypatch.setenv("UPSWEEP_DEVICE", "cpu")


def test_only_the_interfaces_are_exported(prefix):
    calls, tables = calls_in(prefix, "cudpp.h"), calls_in(prefix, "cudpp_hash.h")
    assert len((calls | tables) - {"cudppSetStream", "cudppMultiSplitWithLabeller"}) == 32
    old = {name.replace("cudpp", "cudpp11") for name in calls_in(prefix, "cudpp-1.1/cudpp.h")}
    assert exports(prefix, "libcudpp.so") == calls | old
    mangled = {name for name in exports(prefix, "libcudpp_hash.so") if name.startswith("_Z")}
    assert exports(prefix, "libcudpp_hash.so") - mangled == tables | {"CUDPP_HASH_KEY_NOT_FOUND"}
    assert set(run("c++filt", *mangled).splitlines()) == {
        "cudppHashTable(unsigned long, unsigned long*, CUDPPHashTableConfig const*)",
        "cudppDestroyHashTable(unsigned long, unsigned long)",
        "cudppHashInsert(unsigned long, void const*, void const*, unsigned long)",
        "cudppHashRetrieve(unsigned long, void const*, void*, unsigned long)",
        "cudppMultivalueHashGetValuesSize(unsigned long, unsigned int*)",
        "cudppMultivalueHashGetAllValues(unsigned long, unsigned int**)",
    }


@pytest.mark.usefixtures("_on_cpu")
@pytest.mark.parametrize(
    "compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++98")], ids=["c", "c++"]
)
def test_the_examples_in_the_docs(prefix, tmp_path, compiler):
    examples = examples_in("docs/cudpp.md", "cpp")
    for (code, printed), package in zip(examples, ("cudpp_hash", "cudpp-1.1"), strict=True):
        (tmp_path / "old.c").write_text(code)
        run(*compiler, *STRICT, "old.c", *flags_for(prefix, package), cwd=tmp_path)
        assert run_installed(prefix, tmp_path / "a.out") == printed


@pytest.mark.usefixtures("_on_cpu")
def test_static_linking_and_cmake(prefix, tmp_path):
    code, printed = examples_in("docs/cudpp.md", "cpp")[0]
    (tmp_path / "old.c").write_text(code)
    flags = flags_for(prefix, "cudpp_hash", "--static")
    archives = [re.sub(r"^-l(cudpp.*|upsweep)$", r"-l:lib\1.a", flag) for flag in flags]
    run("cc", "old.c", *archives, cwd=tmp_path)
    assert run(tmp_path / "a.out") == printed

    run("cmake", "-S", FOLDER / "consumer", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "shared") == run(tmp_path / "static") == printed


def test_a_driver_too_old_is_an_error_and_no_reason_to_use_the_cpu(prefix, tmp_path):
    (tmp_path / "driver.c").write_text(
        "int cuInit(unsigned flags) { return 0; }"
        "int cuDriverGetVersion(int *version) { *version = 11080; return 0; }"
    )
    (tmp_path / "old.c").write_text(examples_in("docs/cudpp.md", "cpp")[0][0])
    run("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1", cwd=tmp_path)
    run("cc", "old.c", *flags_for(prefix, "cudpp_hash"), cwd=tmp_path)
    paths = f"{tmp_path}:{library_directory(prefix)}"
    run(tmp_path / "a.out", status=1, settings={"LD_LIBRARY_PATH": paths, "UPSWEEP_DEVICE": ""})


@pytest.mark.parametrize(
    "more",
    [(), ("-rdc=true", "-DSPLIT_ELSEWHERE", FOLDER / "mapper_caller.cpp")],
    ids=["whole", "relocatable"],
)
def test_a_custom_mapper(prefix, tmp_path, more):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    run("nvcc", FOLDER / "mapper.cu", *more, *flags_for(prefix, "cudpp"), cwd=tmp_path)
    need_gpu()
    assert run_installed(prefix, tmp_path / "a.out") == "split\n"
