"""Runs the checks in this folder inside Blender: in a `bpy` package's Python, or with --python."""

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Debian's Blender has no pytest of its own. This comes last, so that it keeps its own numpy.
sys.path += [str(HERE), *filter(None, [os.environ.get("SINEW_PYTEST_PATH")])]
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

import bpy  # noqa: E402
import pytest  # noqa: E402

words = sys.argv[sys.argv.index("--") + 1 :]
options = ["-c", os.devnull, "--rootdir", str(HERE), "--noconftest", "-p", "no:cacheprovider"]
options += ["-p", "installing", "-o", "python_files=check_*.py", "-q", "-rs", "--tb=short"]
os.chdir(HERE)
code = pytest.main([*options, *words])
print(f" Blender {bpy.app.version_string}: {'failed' if code else 'passed'}", flush=True)
os._exit(code)  # some versions of bpy crash in their own clean-up
