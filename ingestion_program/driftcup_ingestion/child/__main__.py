"""Start the child under a package name that no submission's module can clash with."""

import importlib
import os
import site
import sys
import types

if __name__ == "__main__":
    package = types.ModuleType("_driftcup_child")
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    sys.modules[package.__name__] = package
    del sys.path[0]
    if os.environ.get("PYTHONPATH"):  # the submission's wheels, whose .pth files run only here
        site.addsitedir(os.environ["PYTHONPATH"])
    importlib.import_module("_driftcup_child.host").serve(int(sys.argv.pop()))
