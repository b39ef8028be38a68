from .hub import hub_file as hub_file
from .hub import hub_model as hub_model
from .inference import torch_device as torch_device
from .precision import Precision as Precision
from .precision import at_fastest_precision as at_fastest_precision
from .torch_layers import Normalize as Normalize
from .torch_layers import read_checkpoint as read_checkpoint
from .trainer import Trainer as Trainer
