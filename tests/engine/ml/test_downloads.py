import os
import subprocess
import sys

import huggingface_hub
import pytest

from damagemap.plugins.image.ddm import vgg
from damagemap.plugins.image.hierarchy import backbone


@pytest.mark.parametrize("download", [vgg.imagenet_weights, backbone.imagenet_file])
def test_imagenet_weights_are_asked_for_by_commit(monkeypatch, download):
    def refuse(repository, file, revision="main"):
        raise LookupError(revision)

    for module in (huggingface_hub, vgg):
        monkeypatch.setattr(module, "hf_hub_download", refuse)
    with pytest.raises(LookupError, match=r"^[0-9a-f]{40}$"):
        download()


@pytest.mark.parametrize("order", [1, -1])
def test_the_hubs_telemetry_is_off_whichever_is_imported_first(order):
    imports = ", ".join(["damagemap.engine", "huggingface_hub.constants as hub"][::order])
    script = f"import {imports}; print(hub.HF_HUB_DISABLE_TELEMETRY)"
    variables = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables).split() == [
        b"True"
    ]
