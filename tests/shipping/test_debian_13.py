import re

import pytest

from debian import run
from programs import SOURCE, whole_root


@pytest.mark.slow
def test_it_builds_without_a_warning_and_passes_its_unit_tests(tmp_path):
    packages = re.search(r"BUILD_APT=\((.*?)\)", (SOURCE / "dev").read_text(), re.DOTALL)[1].split()
    root = whole_root("trixie", "base-files", "bash", "dash", "coreutils", "doctest-dev", *packages)
    build = ("cmake -S /usr/src -B /tmp -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=None"
             " -DRDMADOCTOR_WERROR=ON && cmake --build /tmp --parallel 2 && /tmp/tests/unit_tests")
    output = run("unshare", "--map-root-user", "--mount", "sh", "-ec", f"""
        mount --bind {SOURCE} {root}/usr/src; mount --bind {tmp_path} {root}/tmp
        for it in dev proc sys; do mount --rbind /$it {root}/$it; done
        exec chroot {root} sh -c '{build}' 2>&1""")
    assert "compiler identification is GNU 14" in output and "Status: SUCCESS" in output
