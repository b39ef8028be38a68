import numpy as np
import torch

from damagemap.plugins.image.photo import maps, storage
from damagemap.plugins.image.photo.map_training import fit_tokens


def test_the_map_learns_where_masks_are(tmp_path):

    rng = np.random.default_rng(0)
    wet = rng.random((200, maps.PATCHES, maps.PATCHES)) < 0.4
    noise = rng.normal(0, 0.3, (200, maps.PATCHES**2, 8))
    tokens = (noise + 2 * wet.reshape(200, -1, 1) - 1).astype(np.float32)
    masks = wet.repeat(maps.SPLIT, axis=1).repeat(maps.SPLIT, axis=2)
    known = torch.tensor(tokens[:190]), torch.tensor(masks[:190]).float(), torch.zeros(0).bool()
    storage.write(tmp_path / maps.FILE, fit_tokens(*known, seed=0))
    assert ((maps.Segmenter(tmp_path)(tokens[190:]) > 127) == masks[190:]).mean() > 0.98
