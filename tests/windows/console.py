"""Runs a command in this console, and presses Ctrl-C once it has printed a given text.

Prints the command's exit code and the rest of its output: console.py TEXT COMMAND...
"""

import ctypes
import signal
import subprocess
import sys

# A parent may have switched Ctrl-C off, and children inherit that.
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
with subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
    next(line for line in process.stdout if sys.argv[1].encode() in line)
    assert ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
    rest = process.stdout.read()
print(process.returncode, ascii(rest))
