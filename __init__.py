"""Lets ``import driftcup`` work in the folder that holds a clone of that name.

There Python finds the clone's folder first. This file then hands over to the installed package.
"""

import os
import sys
from importlib import import_module

if __name__ == "driftcup":
    holder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    search_path = sys.path
    sys.path = [folder for folder in search_path if os.path.abspath(folder) != holder]
    del sys.modules["driftcup"]
    try:
        import_module("driftcup")
    finally:
        sys.path = search_path
