import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_built_from_the_sdist_holds_everything_and_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = (
        path
        for folder in ("console", "core", "agents", "generators", "assets")
        for path in (ROOT / folder).rglob("*")
    )
    expected = {
        str(path.relative_to(ROOT)) for path in sources if path.is_file() and "__pycache__" not in path.parts
    }
    assert packed == {f"deceiver/{name}" for name in expected | {"__init__.py", "__main__.py", "py.typed"}}

    script = "import deceiver.console.cli.app as app; print(app.__file__); app.main()"
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "settings", "agent.batch_size", "--preset", "paper"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert printed.startswith(str(tmp_path / "site"))
    assert " 32 " in printed
