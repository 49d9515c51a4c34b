"""Start the child under a package name that no submission's module can clash with."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    package = types.ModuleType("_driftcup_child")
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    sys.modules[package.__name__] = package
    del sys.path[0]
    importlib.import_module("_driftcup_child.host").serve(int(sys.argv.pop()))
