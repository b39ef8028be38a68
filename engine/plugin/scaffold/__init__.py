"""Writes the package for a new hazard."""

import keyword
import re
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ...util.errors import DamagemapError
from ..hazards import Hazard, check_hazard_name
from ..registry import Registry

# From ColorBrewer, apart from the blues, greens, reds and browns of the commonest hazards.
COLOURS = ("#c51b7d", "#e6ab02", "#66a61e", "#542788", "#4d4d4d", "#fb9a99")
FILES = {
    "pyproject.toml": "pyproject.toml.jinja",
    "README.md": "README.md.jinja",
    "{module}.py": "hazard.py.jinja",
    "test_{name}.py": "test.py.jinja",
}


def new_hazard(registry: Registry, name: str, folder: Path | None = None) -> Path:
    """Write an installable package, by default in `damagemap-NAME`, and return the file to edit."""
    name = re.sub(r"[\s-]+", "_", name.strip().lower())
    check_hazard_name(name)
    names = _names(name, registry)
    folder = folder or Path(names["package"])
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise DamagemapError(f"{folder} already exists, and is left as it is.")
    if name in registry.hazards:
        origin = registry.origins[registry.hazards[name]]
        raise DamagemapError(f"The hazard {name} is already installed, by {origin}.")
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    templates = Environment(loader=loader, keep_trailing_newline=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file, template in FILES.items():
            content = templates.get_template(template).render(names)
            (folder / file.format(**names)).write_text(content, "utf-8")
    except OSError as error:
        raise DamagemapError(f"{folder}: {error.strerror}") from error
    return folder / f"{names['module']}.py"


def _names(name: str, registry: Registry) -> dict[str, str]:
    taken = {hazard.colour.lower() for hazard in registry.hazards.values()}
    title = name.title().replace("_", "")
    return {
        "name": name,
        "words": name.replace("_", " "),
        "class_name": f"{title}Hazard" if keyword.iskeyword(title) else title,
        "module": f"damagemap_{name}",
        "package": f"damagemap-{name.replace('_', '-')}",
        "colour": next((each for each in COLOURS if each not in taken), Hazard.colour),
        "version": version("damagemap"),
    }
