"""What pyproject.toml cannot say: each folder's packages are found, and dbt's project files go inside the package."""

from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

FOLDERS = {"knockon": "knockon", **{f"knockon.{name}": name for name in ("flows", "ml", "report", "warehouse")}}


class BuildWithProject(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            for name in ("dbt_project.yml", "profiles.yml"):
                self.copy_file(name, str(Path(self.build_lib, "knockon", name)))


setup(
    package_dir=FOLDERS,
    packages=[*FOLDERS, *(f"{name}.{inner}" for name, folder in FOLDERS.items() for inner in find_packages(folder))],
    cmdclass={"build_py": BuildWithProject},
)
