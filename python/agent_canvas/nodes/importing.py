"""Imports a node set from the bytes that were sent, whatever its files hold by now."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import linecache
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# Not the set's own name, which may be that of a package that it imports.
_MODULE = "node_set"


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    def __init__(self, path: str, files: dict[str, bytes]) -> None:
        self._files, self._modules = files, {}
        for file in files:
            parts = [] if file == path else os.path.relpath(file, path)[: -len(".py")].split(os.sep)
            self._modules[".".join([_MODULE, *(part for part in parts if part != "__init__")])] = file

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file = self._modules.get(name)
        if file is None:
            return None
        within = [os.path.dirname(file)] if os.path.basename(file) == "__init__.py" else None
        return importlib.util.spec_from_file_location(name, file, loader=self, submodule_search_locations=within)

    def get_filename(self, name: str) -> str:
        return self._modules[name]

    def get_data(self, path: str) -> bytes:
        if path in self._files:
            return self._files[path]
        with open(path, "rb") as file:
            return file.read()


def import_set(path: str, files: dict[str, bytes]) -> ModuleType:
    for file, code in files.items():
        # So that a traceback shows the lines that ran.
        linecache.cache[file] = (len(code), None, code.decode("utf-8-sig", "replace").splitlines(True), file)
    sys.meta_path.insert(0, _Importer(path, files))
    return importlib.import_module(_MODULE)
