from .inference import torch_device as torch_device
from .torch_layers import Normalize as Normalize
from .torch_layers import read_checkpoint as read_checkpoint
from .trainer import Trainer as Trainer
