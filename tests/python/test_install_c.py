"""Programs outside the tree, built against an installation."""

import re
import shutil

import pytest
from support import ROOT, library_directory, need_gpu, pkg_config, run, run_installed


def declared(prefix):
    headers = "".join(header.read_text() for header in prefix.glob("include/upsweep/*.h"))
    return set(re.findall(r"^UPS_API .*?(\w+)\(", headers, re.MULTILINE))


def test_only_the_api_is_exported(prefix):
    library = library_directory(prefix) / "libupsweep.so"
    assert set(run("nm", "-Dj", "--defined-only", library).split()) == declared(prefix)
    dynamic = run("readelf", "-d", library)
    assert "[libupsweep.so.0]" in dynamic
    assert "NODELETE" in dynamic
    needed = set(re.findall(r"NEEDED.*\[([a-z]+)", dynamic))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "libgomp", "libomp", "ld"}
    in_archive = run("nm", "-gj", "--defined-only", library.with_suffix(".a")).split()
    assert all(
        re.match("ups_|.*nvtx", name, re.IGNORECASE) for name in in_archive if ".o:" not in name
    )


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")])
def test_each_header_compiles_alone(prefix, compiler):
    strict = ("-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    assert (
        run(*compiler, *strict, prefix / "include/upsweep.h", *prefix.glob("include/*/*.h")) == ""
    )


def test_static_linking_through_pkg_config(prefix, tmp_path):
    flags = pkg_config(prefix, "--cflags", "--libs", "--static")
    flags[flags.index("-lupsweep")] = "-l:libupsweep.a"
    run("c++", ROOT / "tests/consumer/consumer.cpp", *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out") == "2000000\n"


@pytest.mark.parametrize("how", ["package", "static", "subdirectory", "fetch"])
def test_cmake(prefix, source, tmp_path, how):
    options = [f"-DHOW={how}", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DUPSWEEP_SOURCE={source}"]
    if how in ("subdirectory", "fetch"):
        # Debug builds are quicker, and GCC inlines less and warns of more in them.
        options += ["-DUPSWEEP_AVX=OFF", "-DCMAKE_BUILD_TYPE=Debug", "-DUPSWEEP_WERROR=ON"]
        options.append(f"-DCMAKE_C_FLAGS_DEBUG={'-O0' if how == 'subdirectory' else '-Og'}")
    if how == "fetch":
        options.append("-DUPSWEEP_CUDA=OFF")  # The CPU-only library must build too.
    run("cmake", "-S", ROOT / "tests/consumer", "-B", tmp_path, *options)
    run("cmake", "--build", tmp_path, "--parallel", "4")
    assert run(tmp_path / "consumer") == "2000000\n"


def gfortran(prefix, program, folder):
    if not shutil.which("gfortran"):
        pytest.skip("no Fortran compiler")
    sources = (prefix / "include/upsweep.f90", program)
    run("gfortran", "-std=f2008", "-Wall", *sources, *pkg_config(prefix, "--libs"), cwd=folder)
    return run_installed(prefix, folder / "a.out")


def test_fortran(prefix, tmp_path):
    printed = gfortran(prefix, ROOT / "examples/offsets.f90", tmp_path)
    assert printed == "offsets 0 3 4 8 9, total 14\n"


def test_the_fortran_module_matches_the_headers(prefix, tmp_path):
    module = (prefix / "include/upsweep.f90").read_text().replace("&\n", "")
    assert set(re.findall(r"function (\w+)\(.*bind\(c\)", module)) == declared(prefix)

    types = re.findall(r"type, bind\(c\) :: (\w+)", module)
    constants = re.findall(r"\bUPS_[A-Z0-9_]+", module)
    lines = [f"type({name}) :: v{i}" for i, name in enumerate(types)]
    lines += [f"print *, c_sizeof(v{i})" for i in range(len(types))]
    lines += [f"print *, {name}" for name in constants]
    lines += ["print *, len(ups_string(ups_status_name(UPS_OK)))"]
    (tmp_path / "sizes.f90").write_text("\n".join(["use upsweep", *lines, "end"]))

    values = [f"sizeof({name.removesuffix('_layout')})" for name in types] + constants + ["6"]
    prints = "".join(f'printf("%lld ", (long long){value});' for value in values)
    program = f"#include <stdio.h>\n#include <upsweep.h>\nint main(void) {{ {prints} }}"
    (tmp_path / "sizes.c").write_text(program)
    run("cc", "sizes.c", "-o", "in_c", *pkg_config(prefix, "--cflags"), cwd=tmp_path)
    assert gfortran(prefix, "sizes.f90", tmp_path).split() == run(tmp_path / "in_c").split()


def test_the_cuda_example(prefix, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    run("nvcc", ROOT / "examples/graph.cu", *pkg_config(prefix, "--cflags", "--libs"), cwd=tmp_path)
    need_gpu()
    assert run_installed(prefix, tmp_path / "a.out").endswith("step 3: 3145728 particles\n")
